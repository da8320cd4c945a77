"""A name counts as the same in both builds only if no header can give it another meaning."""

import pytest

from judge.builder.thin.name_lookup import is_looked_up_alike
from judge.builder.thin.preprocessing import Piece, Preprocessed

USE = "int f() { return stride; }"


def is_alike(header, own=USE):
    entry = Piece("entry.cu", own, is_own=True)
    return is_looked_up_alike("stride", Preprocessed((Piece("torch.h", header, False), entry)), Preprocessed((entry,)))


@pytest.mark.parametrize(
    "header",
    [
        "namespace at { int stride; }",
        "namespace at::native\n{ using namespace c10; void f(int stride) {} }",
        'namespace std __attribute__((visibility("default"))) { inline namespace v1 { int stride; } }',
        "typedef struct { int stride; } Shape;",
        "#define STRIDE_OF(x) { x.stride",
        """auto a = "} stride"; auto b = '{'; auto c = R"x(" stride }\n)x";""",
    ],
)
def test_what_the_entry_cannot_reach_changes_nothing(header):
    assert is_alike(header)


@pytest.mark.parametrize(
    "header",
    [
        "int stride;",
        "enum Kind { stride };",
        'extern "C" { int stride; }',
        "namespace { int stride; }",
        "namespace __attribute__((visibility(0))) { int stride; }",
        "inline\n  namespace v1 { int stride; }",
        "typedef struct { int size; } stride;",
        "namespace at { int stride; } using at::stride;",
        "namespace at { int stride; } using namespace at;",
        "namespace a = at; enum { stride };",
        "namespace at { int size;",
        "}",
    ],
)
def test_a_declaration_within_reach_or_a_doubt_tells_the_builds_apart(header):
    assert not is_alike(header)


@pytest.mark.parametrize(
    "own",
    [
        "int f(at::Tensor x) { return stride\n(x); }",
        "int f(at::Tensor x) { return stride<int>(x); }",
        "int f() { using namespace at; return stride; }",
        "namespace at { int f() { return stride; } }",
        "struct Mine : at::Layout { int f() { return stride; } };",
    ],
)
def test_an_entry_that_reaches_into_a_namespace_tells_the_builds_apart(own):
    assert not is_alike("namespace at { int stride; }", own)
