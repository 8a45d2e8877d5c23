"""Pipelines as plain values, for tests that put them together."""

import json

OK = {"type": "set", "variables": {"x": 1}}
FAIL = {"type": "fail", "message": "boom"}


def define(project, activities, **more):
    project.write("pipelines/p.yml", json.dumps({"activities": activities, **more}))
