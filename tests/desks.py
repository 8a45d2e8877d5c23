"""What the tests of the studio's connections share."""

import json

import pytest
from dotenv import dotenv_values

SECRET = "Zq9planted"


class Desk:
    """The dialog's requests. It keeps every reply."""

    def __init__(self, studio):
        self.studio, self.replies = studio, []

    def ask(self, method, path="", body=None, status=200, **query):
        self.replies.append(self.studio.ask(method, f"/connections{path}", body, status, **query))
        return json.loads(json.dumps(self.replies[-1]))

    def write(self, method, path="", status=200, env="", **body):
        body = {"version": self.ask("GET")["version"]} | body
        return self.ask(method, path, body, status, env=env)

    def create(self, name, values, **more):
        return self.write("POST", name=name, values=values, **more)

    def open(self, name, env=""):
        return self.ask("GET", "/one", name=name, env=env)["values"]

    def change(self, name, changed, env="", **more):
        values = self.open(name, env)
        if "address" in changed:
            changed = changed | {"address": values["address"] | changed["address"]}
        return self.write("PUT", name=name, values=values | changed, env=env, **more)

    def delete(self, name, status=200, **query):
        version = self.ask("GET")["version"]
        return self.ask("DELETE", status=status, name=name, version=version, **query)

    def paste(self, text, status=200, over=None):
        return self.ask("POST", "/paste", {"text": text, "values": over}, status)

    def test(self, name, values=None, status=200):
        return self.ask("POST", "/test", {"name": name, "values": values}, status)


@pytest.fixture
def desk(studio):
    yield (own := Desk(studio))
    assert [each for each in own.replies if SECRET in json.dumps(each)] == []


def text_of(project, name="lakeway.yml"):
    return (project.path / name).read_bytes().decode()


def secrets_of(project):
    return dotenv_values(project.path / ".env", interpolate=False)


def cause_of(reply):
    return reply["problems"][0]["cause"]
