"""Builds extensions as a run does, and loads them into this process."""

from judge.builder.cache import cache_folder
from judge.builder.service import BuildService
from judge.builder.workshop import Workshop
from judge.problems.sources import Sources
from judge.runner.extensions import Extensions
from judge.sandbox.launch import ForkServer


class Builds:
    def __init__(self, scratch):
        self.scratch = scratch
        self._server = ForkServer(["judge.builder.main"], cache_folder(), confining=False)

    def service(self, stock=False, architecture=None, progress=lambda text: None):
        return BuildService(
            Workshop(self._server.spawner, cache_folder(), progress, lambda: None),
            architecture,
            "it was asked for" if stock else None,
        )

    def extensions(self, service):
        author = Sources(".", "entry.py", {"entry.py": b""})
        return Extensions(lambda spec: service.build(spec, author, self.scratch), self.scratch, lambda symbol: None)

    def both_ways(self, name, *sources, architecture=None, **options):
        """The thin module and the stock one."""
        modules = []
        for kind in ("thin", "stock"):
            service = self.service(kind == "stock", architecture)
            modules.append(self.extensions(service).load_inline(f"{name}_{kind}", *sources, **options))
            assert [build.kind for build in service.made] == [kind], service.made
        return modules

    def close(self):
        self._server.close()
