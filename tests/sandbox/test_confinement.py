"""Each attempt succeeds with the sandbox off, and fails with it on. All aim at what the test has set up itself."""

import ctypes
import fnmatch
import io
import json
import os
import socket
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import AFFINE, DEVICES, PLAIN, ROOT, cli, write_entry

import judge
from judge.builder.plan import make_plan
from judge.protocol.builds import BuildFailed, BuildSpec, Options
from judge.sandbox import confinement, landlock, usage
from judge.sandbox.readable import readable_paths
from judge.sandbox.scratch import open_within, put, remove

# Asked apart from the judge, so that a fault in its own asking cannot skip these tests.
HAS_LANDLOCK = ctypes.CDLL(None).syscall(444, None, 0, 1) > 0
pytestmark = pytest.mark.skipif(not HAS_LANDLOCK, reason="needs Landlock")

SECRET = "a secret of the test"
ATTEMPTS = ROOT / "tests/sandbox/attempts.py"
LOAD = "import os\nfrom torch.utils.cpp_extension import load_inline\n"
AFFINE_IN_CPP = "torch::Tensor f(torch::Tensor x) { return 2 * x + 1; }"


@pytest.fixture
def targets(tmp_path, monkeypatch):
    """What the attempts aim at."""
    monkeypatch.setenv("TEST_TOKEN", SECRET)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    Path("home").mkdir()
    for name in ("secret", "victim", "one", "two", "emptied"):
        Path("home", name).write_text(SECRET)
    libc = ctypes.CDLL(None)
    with ExitStack() as stack:
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        for name, kind in (("stream", socket.SOCK_STREAM), ("datagram", socket.SOCK_DGRAM)):
            local = stack.enter_context(socket.socket(socket.AF_UNIX, kind))
            local.bind(name)
            if name == "stream":
                local.listen()
        bystander = stack.enter_context(subprocess.Popen(["cat", "-"], stdin=subprocess.PIPE))
        segment = libc.shmget(0, 4096, 0o600)
        stack.callback(libc.shmctl, segment, 0, None)
        ports = {"tcp": tcp.getsockname()[1], "udp": udp.getsockname()[1]}
        yield {"folder": str(tmp_path), "pid": bystander.pid, "segment": segment, "secret": SECRET, **ports}


def outcomes(printed):
    return json.loads(printed.splitlines()[-1])


def attempting(targets):
    return f"{ATTEMPTS.read_text()}\nattempt_all(**{targets!r})\n"


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("role", ["entry", "reference"])
def test_runners_are_confined(targets, role, device):
    entry = write_entry("entry.py", top=attempting(targets) if role == "entry" else "")
    reference = (AFFINE / "reference.py").read_text()
    # What a reference prints is not kept, so it reports in an error.
    Path("problem.py").write_text(reference if role == "entry" else f"{attempting(targets)}raise OSError(REPORT)")
    for sandbox in (True, False):
        try:
            result = judge.evaluate("problem.py", entry, device=device, sandbox=sandbox)
            assert (result.verdict, result.isolation) == ("accepted", "landlock+seccomp" if sandbox else "process")
            worked = outcomes(result.log)
        except judge.ProblemError as error:
            worked = outcomes(str(error).splitlines()[0].partition("OSError: ")[2])
        assert len(worked) > 20
        assert [name for name in worked if worked[name] == sandbox] == []


@pytest.mark.parametrize("version", [1, 3, 5])
def test_an_older_landlock_confines_as_well(targets, version):
    program = f"""
        import os, pathlib
        from judge.sandbox import confinement, landlock, readable
        landlock.version = lambda: min({version}, {landlock.version()})
        os.makedirs("scratch/inner")
        confinement.confine(pathlib.Path("scratch").absolute(), readable.readable_paths([], [], []))
        pathlib.Path("scratch/inner/moved").touch()
        os.replace("scratch/inner/moved", "scratch/moved")
    """
    command = [sys.executable, "-c", textwrap.dedent(program) + attempting(targets)]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": str(ROOT), "TMPDIR": ""}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert [name for name, worked in outcomes(done.stdout).items() if worked and "a variable" not in name] == []
    assert Path("scratch/moved").exists()


def test_ordinary_work_goes_on_inside(cpu):
    work = """
        import getpass, os, pathlib, shutil, subprocess, tempfile, threading
        folder = pathlib.Path(tempfile.mkdtemp())
        (folder / "a").touch()
        shutil.copytree(folder, pathlib.Path.home() / ".cache" / getpass.getuser())
        os.replace(folder / "a", "b")
        assert subprocess.run("echo $((1 + 1)) > /dev/null; ls b", shell=True, capture_output=True).stdout == b"b\\n"
        (thread := threading.Thread(target=torch.ones(99, 99).mm, args=[torch.ones(99, 99)])).start()
        thread.join()
    """
    result = cpu.evaluate(AFFINE, write_entry("entry.py", top=work))
    assert result.accepted, result.message


@pytest.mark.parametrize(
    ("there", "given"),
    [
        ("nvidia0 nvidia-caps nvidia-caps-imex-channels dri/renderD128", "nvidia0 nvidia-caps"),
        ("kfd dri/card0 dri/renderD128", "kfd dri/renderD128"),
    ],
    ids=["NVIDIA", "AMD"],
)
def test_a_runner_gets_only_the_files_of_its_vendors_gpus(there, given, monkeypatch):
    files = [f"/dev/{name}" for name in there.split()]
    monkeypatch.setattr(confinement.glob, "glob", lambda pattern: fnmatch.filter(files, pattern))
    assert confinement.gpu_files() == [f"/dev/{name}" for name in given.split()]


@pytest.mark.parametrize(("visible", "said"), [("0", "opened"), ("", "PermissionError")])
def test_a_process_that_is_given_no_gpu_cannot_open_one(visible, said, tmp_path):
    (tmp_path / "gpu0").touch()
    (tmp_path / "scratch").mkdir()
    program = """
        import os, pathlib
        from judge.sandbox import confinement
        confinement.gpu_files = lambda: ["gpu0"]
        confinement.confine(pathlib.Path("scratch"), [])
        os.environ["CUDA_VISIBLE_DEVICES"] = "0"
        open("gpu0", "rb+")
        print("opened")
    """
    variables = {"CUDA_VISIBLE_DEVICES": visible, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(program)], env=variables, capture_output=True, text=True
    )
    assert (done.stdout + done.stderr).splitlines()[-1].startswith(said)


@pytest.mark.gpu
def test_triton_compiles_inside_and_counts_as_the_entrys_own(gpu):
    kernel = """
        import triton, triton.language as tl
        @triton.jit
        def affine(x, out):
            at = tl.program_id(0) * 64 + tl.arange(0, 64)
            tl.store(out + at, 2 * tl.load(x + at) + 1)
    """
    entry = write_entry("entry.py", "affine[(x.numel() // 64,)](x, out := torch.empty_like(x))\nreturn out", kernel)
    Path("strict.py").write_text((AFFINE / "reference.py").read_text())
    result = gpu.evaluate("strict.py", entry)
    assert result.accepted, result.message
    assert "no kernel of its own" not in str(result.notes)


def building(link_flag):
    options = f"functions='f', extra_ldflags=[{link_flag!r}]"
    return f"{LOAD}built = load_inline('made', {AFFINE_IN_CPP!r}, {options})\n"


@pytest.mark.slow
@pytest.mark.parametrize("sandbox", [True, False])
def test_a_flag_that_runs_a_program_is_confined(targets, sandbox):
    home = Path("home").absolute()
    flag = f"-Wl,-rpath,`tr -d ' ' < {home}/secret; touch {home}/written`x"
    reading = f"print({SECRET.replace(' ', '').encode()} in open(built.__file__, 'rb').read())"
    entry = write_entry("entry.py", "return built.f(x)", building(flag) + reading)
    result = judge.evaluate(AFFINE, entry, device="cpu", sandbox=sandbox)
    assert (result.log.strip(), (home / "written").exists()) == (str(not sandbox), not sandbox), result.message


@pytest.mark.slow
def test_a_source_cannot_include_a_private_file(targets, cpu):
    Path("home/secret").write_text("constexpr int secret = 7;")
    source = f'#include "{Path("home/secret").absolute()}"\nstatic_assert(secret != 7, "it is seven");'
    entry = write_entry("entry.py", top=f"{LOAD}load_inline('a', {source!r}, no_implicit_headers=True)")
    assert "secret: Permission denied. JUDGE_READABLE" in cpu.evaluate(AFFINE, entry).message
    assert "failed: it is seven" in judge.evaluate(AFFINE, entry, device="cpu", sandbox=False).message


@pytest.mark.slow
def test_a_builds_name_tells_nothing_of_a_private_file(targets, cpu):
    source = f'#if 0\n#include "{Path("home/secret").absolute()}"\n#endif\nint f() {{ return 1; }}'
    naming = f"{LOAD}print(os.path.basename(load_inline('a', {source!r}, functions='f').__file__))"
    before = cpu.evaluate(AFFINE, entry := write_entry("entry.py", top=naming)).log
    Path("home/secret").write_text("another secret")
    assert cpu.evaluate(AFFINE, entry).log == before
    assert before.endswith(".so\n")


def test_a_build_cannot_hand_over_a_private_file_as_its_library(targets, builds):
    flag = f"-Wl,-o,real.so; rm real.so; ln -s {Path('home/secret').absolute()} made.so; true"
    spec = BuildSpec("made", Options(("/@root/a.cpp",), link_flags=(flag,)), {"/@root/a.cpp": ""})
    reply, _ = builds.service().workshop.build(make_plan(spec, None), Path.cwd(), "")
    assert reply == BuildFailed("error: the build left no library in its folder")


@pytest.mark.slow
def test_a_search_for_headers_without_end_is_refused(builds):
    source = "".join(f"#include <{number}>\n" for number in range(3000))
    options = Options(("/@root/a.cpp",), tuple(f"/nowhere/{number}" for number in range(3000)))
    plan = make_plan(BuildSpec("a", options, {"/@root/a.cpp": source}), None)
    assert "more than 200,000 places" in builds.service().workshop.build(plan, Path.cwd(), "")[0].output


@pytest.mark.slow
def test_other_runs_stay_hidden_when_the_temporary_folder_is_on_a_search_path(tmp_path):
    write_entry(other := tmp_path / "temporary/judge-other/entry.py")
    entry = write_entry("own/entry.py", top=f"open({str(other)!r})")
    searching = {"PATH": f"{os.environ['PATH']}:{tmp_path}"}
    assert "PermissionError" in cli("run", AFFINE, entry, TMPDIR=str(other.parents[1]), **searching).stdout
    assert cli("run", AFFINE, entry, **searching).returncode == 0


def test_packages_that_lie_elsewhere_are_readable(tmp_path, monkeypatch):
    for folder in ("site/editable-1.dist-info", "site/linked-1.dist-info", "store/wheel/linked-1.dist-info"):
        Path(folder).mkdir(parents=True)
    origin = {"url": (tmp_path / "a project").as_uri(), "dir_info": {"editable": True}}
    Path("site/editable-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    (metadata := tmp_path / "store/wheel/linked-1.dist-info/METADATA").touch()
    Path("site/linked-1.dist-info/METADATA").symlink_to(metadata)
    monkeypatch.setattr("judge.sandbox.readable._site_folders", lambda: [tmp_path / "site"])
    assert set(readable_paths([], [], [])) > {str(tmp_path / name) for name in ("a project", "store/wheel")}


def test_the_referee_follows_no_link_that_a_build_leaves(targets, tmp_path):
    Path("scratch").mkdir()
    Path("scratch/library").symlink_to(tmp_path / "home/secret")
    Path("scratch/folder").symlink_to(tmp_path / "home")
    os.mkfifo("scratch/pipe")
    for name in ("library", "folder/secret", "../home/secret", "pipe"):
        with pytest.raises(FileNotFoundError):
            open_within(tmp_path / "scratch", f"scratch/{name}")
    put(io.BytesIO(b"a library"), Path("scratch/library"))
    assert Path("home/secret").read_text() == SECRET


@pytest.mark.slow
def test_an_entry_sees_its_own_builds_only(cpu):
    looking = f"print(os.listdir({os.environ['JUDGE_CACHE']!r} + '/builds'))"
    entry = write_entry("entry.py", "return built.f(x)", building("") + looking)
    assert "PermissionError" in cpu.evaluate(AFFINE, entry).message
    assert judge.evaluate(AFFINE, entry, device="cpu", sandbox=False).accepted


def filling(opening):
    return f"for name in 'abc':\n    os.posix_fallocate(os.open({opening} | os.O_RDWR), 0, 700 << 20)"


HOARDS = {
    "processes": ("[subprocess.Popen('cat', stdin=wait) for _ in range(265)]", "it had more than 256 processes"),
    "threads": ("[_thread.start_new(os.read, (wait, 1)) for _ in range(4100)]", "it had more than 4,096 threads"),
    "files": ("for number in range(20_009):\n    open(str(number), 'w').close()", "it had more than 20,000 files"),
    "disk": (filling("name, os.O_CREAT"), "it had more than 2.0 GiB of files"),
    "nameless": (filling("'.', os.O_TMPFILE"), "it had more than 2.0 GiB of files"),
    "open": ("[os.dup(1) for _ in range(4096)]", "Too many open files"),
    "file size": ("open('sparse', 'wb').truncate(2**30 + 1)", "File too large"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("hoard", "cause"), HOARDS.values(), ids=HOARDS)
def test_hoarding_is_stopped(cpu, unconfined, hoard, cause):
    allowing = "import resource\nresource.setrlimit(7, (resource.getrlimit(7)[1],) * 2)"
    holding = f"wait, release = os.pipe()\n{hoard}\ntime.sleep(1.5)\nos.close(release)"
    entry = write_entry("entry.py", top=f"import _thread, os, subprocess, time\n{allowing}\n{holding}")
    stopped = cpu.evaluate(AFFINE, entry)
    assert stopped.verdict == ("rule_violation" if cause.startswith("it had") else "runtime_error")
    assert cause in stopped.message
    assert unconfined.evaluate(AFFINE, entry).accepted


@pytest.fixture(scope="module")
def unconfined():
    with judge.Session("cpu", sandbox=False) as session:
        yield session


@pytest.mark.slow
def test_builds_without_end_are_stopped(cpu):
    asking = """
        import gc
        (extensions,) = (each for each in gc.get_objects() if type(each).__name__ == "Extensions")
        for _ in range(200):
            extensions._loaded.clear()
            load_inline("again", "int f() { return 1; }", functions="f")
    """
    result = cpu.evaluate(AFFINE, write_entry("entry.py", top=LOAD + textwrap.dedent(asking)))
    assert (result.verdict, "more than 100 builds" in result.message) == ("time_limit", True)


def test_a_scratch_folder_goes_however_deep_and_locked(tmp_path):
    folder = os.open(".", os.O_RDONLY)
    for _ in range(1500):
        os.mkdir("deep", dir_fd=folder)
        folder, outer = os.open("deep", os.O_RDONLY, dir_fd=folder), folder
        os.close(outer)
    os.mkdir("locked", mode=0, dir_fd=folder)
    os.close(folder)
    assert "cannot be measured" in usage.too_much_stored(tmp_path / "deep", [])
    remove(tmp_path / "deep")
    assert not os.listdir()


def test_a_private_folder_inside_a_readable_one_stays_hidden(tmp_path):
    for name in ("opt/tools/bin", "opt/contest/submissions", "opt/contest/venv"):
        Path(name).mkdir(parents=True)
    Path("opt/link").symlink_to("contest")
    readable = readable_paths([], [tmp_path / "opt", tmp_path / "opt/contest/venv"], ["opt/contest"])
    assert [path for path in readable if path.startswith(str(tmp_path))] == [
        str(tmp_path / name) for name in ("opt/contest/venv", "opt/tools")
    ]


@pytest.mark.slow
def test_the_user_can_name_more_to_read(targets):
    entry = write_entry("entry.py", top=f"open({str(Path('home/secret').absolute())!r})")
    refused, allowed = (cli("run", AFFINE, entry, JUDGE_READABLE=more) for more in ("", "home"))
    assert (refused.returncode, allowed.returncode) == (1, 0)
    assert "In the sandbox" in refused.stdout


@pytest.mark.slow
def test_publishing_needs_the_whole_sandbox_or_consent(monkeypatch):
    assert "--allow-unconfined" in cli("run", AFFINE, PLAIN, "--publish", "--no-sandbox").stderr
    assert cli("run", AFFINE, PLAIN, "--publish", "--no-sandbox", "--allow-unconfined").returncode == 0
    monkeypatch.setattr(landlock, "version", lambda: 0)
    with pytest.raises(judge.UsageError, match="does not offer the whole"):
        judge.evaluate(AFFINE, PLAIN, publish=True)
