"""`load`: files into a table, each file once."""

from lakeway.activities.base import Activity, Output
from lakeway.lakehouse.lakehouse import Lakehouse
from lakeway.lakehouse.load.settings import LoadSettings


class Load(LoadSettings, Activity):
    def run(self, lakehouse: Lakehouse) -> Output:
        return lakehouse.load(self).output
