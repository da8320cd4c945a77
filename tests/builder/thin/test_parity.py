"""Every function of the thin API, against the real one."""

import copy
from pathlib import Path

import pytest
import torch
from outcomes import outcome

HERE = Path(__file__).parent
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("parity"), pytest.mark.filterwarnings("ignore::UserWarning")]


def tensors():
    grid = torch.tensor([[1.5, -2.0, 3.0], [4.0, 0.5, -6.0]])
    dtypes = (
        torch.float64,
        torch.float16,
        torch.bfloat16,
        torch.int64,
        torch.int32,
        torch.int16,
        torch.int8,
        torch.bool,
        torch.float8_e4m3fn,
    )
    unsigned = (grid.abs().to(dtype) for dtype in (torch.uint8, torch.uint16, torch.uint32, torch.uint64))
    return [
        *(grid.clone(), grid.clone().T, grid[1].clone(), torch.tensor(-300.5), torch.tensor([1]), torch.zeros(0)),
        *(torch.arange(24.0).view(2, 3, 2, 2), *(grid.to(dtype) for dtype in dtypes), *unsigned),
    ]


def arguments():
    numbers = [0, 1, -1, 200, 2**31, 2**63, 2**70, 2.5, True, None, "text", b"by", torch.float16]
    groups = [[], [1, 2], (1, 2), (1, 2.5), [1, 2, 3], [[1], [2, 3]], range(2), {1: 2}, torch.Size([4, 5]), [None]]
    with_tensors = [torch.tensor(3), torch.tensor(2.5), torch.ones(2), [torch.ones(1)], (torch.ones(1), 2)]
    return [*numbers, *groups, *with_tensors, torch.nn.Parameter(torch.ones(1))]


@pytest.fixture(scope="module")
def api(builds):
    return builds.both_ways("api", (HERE / "api.cpp").read_text(), extra_cflags=["-w"])


@pytest.mark.parametrize(("prefix", "samples", "at_least"), [("x: ", tensors, 280), ("echo: ", arguments, 30)])
def test_results_and_errors_are_the_same(api, prefix, samples, at_least):
    names = [name for name in dir(api[1]) if name.startswith(prefix)]
    differences, kinds = [], set()
    for name in names:
        for one, other in zip(samples(), samples(), strict=True):
            thin, stock = outcome(getattr(api[0], name), one), outcome(getattr(api[1], name), other)
            kinds.add(stock[0][0])
            if thin != stock:
                differences.append(f"{name}\n  thin  {thin}\n  stock {stock}")
                break
    assert not differences, "\n".join(differences)
    assert len(names) >= at_least
    assert kinds >= {"returned", "TypeError"}


@pytest.mark.parametrize("name", ["scaled", "unnamed"])
@pytest.mark.parametrize(
    ("count", "keywords"),
    [
        (0, {}),
        (1, {}),
        (2, {}),
        (3, {}),
        (4, {}),
        (1, {"by": 5}),
        (1, {"plus": torch.ones(2)}),
        (2, {"by": 5}),
        (1, {"z": 1}),
    ],
)
def test_names_and_defaults(api, name, count, keywords):
    given = [torch.ones(2), 3, None, None][:count]
    thin, stock = (outcome(getattr(module, name), *given, **keywords) for module in api)
    assert thin == stock


def test_docs_and_warnings(api):
    for module in api:
        assert module.__doc__ == "The API."
        assert "Scales." in module.scaled.__doc__
        with pytest.warns(UserWarning, match="mind 1"):
            module.warns()


OPERATOR_CALLS = [
    ("scaled", (torch.ones(2), 3.0)),
    ("scaled", (torch.ones(2), 3, torch.ones(2))),
    ("scaled", (torch.ones(2), "text")),
    ("inferred", (torch.ones(2), 2.5, None)),
    ("on_the_cpu", (torch.ones(2), 2)),
    ("on_the_gpu", (torch.ones(2), 2)),
    ("fill", (torch.ones(2), 7)),
    ("parts", (torch.ones(6), [2, 3], True, "name")),
    ("parts", (torch.ones(6), [4], False, "")),
    ("doubled", ([torch.ones(1), torch.ones(2)],)),
]


def test_operators_are_the_same(builds):
    source, spaces = (HERE / "operators.cpp").read_text(), []
    for kind in ("thin", "stock"):
        service = builds.service(kind == "stock")
        builds.extensions(service).load_inline(kind, source.replace("SPACE", f"{kind}_ops"), is_python_module=False)
        assert [build.kind for build in service.made] == [kind], service.made
        spaces.append(getattr(torch.ops, f"{kind}_ops"))
    for name, given in OPERATOR_CALLS:
        thin, stock = (outcome(getattr(space, name), *copy.deepcopy(given)) for space in spaces)
        assert thin == stock if thin[0][0] == "returned" else thin[0][0] == stock[0][0], name
        thin, stock = (str(getattr(space, name).default._schema).partition("::")[2] for space in spaces)
        assert thin == stock


@pytest.mark.gpu
def test_streams_guards_and_checks(builds):
    architecture = "{}.{}".format(*torch.cuda.get_device_capability())
    source = (HERE / "cuda_api.cpp").read_text()
    modules = builds.both_ways("cuda_api", source, architecture=architecture, with_cuda=True)
    names = [name for name in dir(modules[1]) if name.startswith("x: ")]
    assert len(names) >= 10
    for name in names:
        for device in ("cuda", "cpu"):
            with torch.cuda.stream(torch.cuda.Stream()):
                results = [outcome(getattr(module, name), torch.ones(2, device=device))[0] for module in modules]
            assert len({(kind, str(text).partition("\n")[0]) for kind, text in results}) == 1, (name, results)
