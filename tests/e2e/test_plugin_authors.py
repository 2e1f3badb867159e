"""What a plugin's author meets: an installed tree, the templates, the tutorial, the kit, the ABI."""

import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import jsonschema
import pyarrow as pa
import pyarrow.orc
import pytest
import yaml
from conftest import ROOT, Weir
from services.process import program


def shell(script, folder, env):
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed weir, moved away from where it was installed."""
    folder = tmp_path_factory.mktemp("installed")
    build = Path(Weir(folder).program).parent
    shell(f"meson install -C {build} --no-rebuild --quiet --destdir {folder}/stage", folder, None)
    [binary] = folder.glob("stage/**/bin/weir")
    return binary.parents[1].rename(folder / "moved")


@pytest.fixture
def author(weir, prefix):
    """Runs shell commands with the installed weir."""
    [package] = prefix.glob("**/weir.pc")
    weir.program = str(prefix / "bin/weir")
    env = weir.env | {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(package.parent),
    }
    return lambda script: shell(script, weir.folder, env)


def code_blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize(
    ("kind", "expected"), [("source", "3,row 3"), ("sink", ""), ("format", "id\n1\n")]
)
def test_a_new_plugin_builds_passes_the_kit_and_works(weir, author, kind, expected):
    author(f"weir plugins new {kind} my-thing")
    assert len((weir.folder / "my-thing/my-thing.c").read_text().splitlines()) <= 120
    [steps] = code_blocks((weir.folder / "my-thing/README.md").read_text(), "sh")
    shown = author("cd my-thing\n" + steps)
    assert expected in shown and "warning:" not in shown and "is refused" not in shown
    if kind == "sink":
        assert (weir.folder / "my-thing/rows.out").read_text() == '{"id":1}\n'
    assert "File exists" in weir.fails("plugins", "new", kind, "my-thing")


def test_the_tutorial_leads_to_a_logfmt_plugin(weir, author):
    page = (ROOT / "docs/plugins.md").read_text()
    start, use = code_blocks(page, "sh")
    author(start.splitlines()[0])
    source = weir.folder / "logfmt/logfmt.c"
    text = source.read_text()
    for name, code in zip(("parse_line", "append_row"), code_blocks(page, "c")):
        old = re.search(rf"^static [^\n]*\b{name}\(.*?^}}\n", text, re.DOTALL | re.MULTILINE)
        text = text.replace(old[0], code)
    source.write_text(text)
    shown = author("\n".join(start.splitlines()[1:]) + "\n" + use)
    assert shown.endswith("msg\ndisk full\n") and "is refused" not in shown


def compile_template(weir, author, kind, edit=("", ""), flags="$(pkg-config --cflags weir)"):
    text = (ROOT / f"plugins/templates/{kind}.c").read_text()
    assert edit[0] in text
    weir.write("p.c", text.replace(*edit) if edit[0] else text)
    author(f"mkdir -p mine; cc -shared -fPIC p.c -o mine/p.so {flags} $(pkg-config --libs weir)")
    return {"WEIR_PLUGIN_PATH": str(weir.folder / "mine")}


@pytest.mark.parametrize(
    ("kind", "edit", "expected"),
    [
        ("format", ("size_t row = 0;", "size_t row = 1;"), "row 1 should be"),
        ("format", ("weir_chunker_free(chunker);", "__builtin_trap();"), "Illegal instruction"),
        ("sink", ("remove(sink->draft.data);", ""), "left behind"),
        ("source", ('.fallback = "10"', '.fallback = "ten"'), "must be a whole number"),
    ],
)
def test_the_kit_finds_faults(weir, author, kind, edit, expected):
    compile_template(weir, author, kind, edit)
    assert re.search(f"not ok .*{expected}", weir("plugins", "test", "mine/p.so", code=2).out)


def test_a_plugin_built_against_the_first_headers_still_works(weir, author):
    author(
        f"cc -shared -fPIC {ROOT}/tests/abi/v1/source.c -o p.so -I{ROOT}/tests/abi/v1 $(pkg-config --libs weir)"
    )
    weir("plugins", "test", "p.so")
    query = ["-q", "SELECT sum(id) AS n FROM 'example://?rows=4'"]
    assert weir.rows(*query, env={"WEIR_PLUGIN_PATH": str(weir.folder)}) == [{"n": 10}]


def test_another_abi_and_a_missing_library_are_named(weir, author):
    other = ("WEIR_MODULE(&plugin)", "#undef WEIR_ABI\n#define WEIR_ABI 99\nWEIR_MODULE(&plugin)")
    env = compile_template(weir, author, "source", other)
    assert "ABI 99" in weir.fails("run", "-f", "example://", env=env)
    author("echo 'int x;' | cc -shared -xc - -o libgone.so")
    compile_template(
        weir, author, "source", flags="$(pkg-config --cflags weir) -Wl,--no-as-needed -L. -lgone"
    )
    assert "libgone.so" in weir.fails("run", "-f", "example://", env=env)
    assert weir("run", "-f", "-", stdin="a\n1\n", env=env).out == "a\n1\n"


def test_each_header_compiles_alone_as_c_and_as_cpp(author, prefix):
    headers = " ".join(map(str, prefix.glob("include/weir/*.h")))
    strict = f"-Wall -Wextra -Wpedantic -Werror -fsyntax-only -I{prefix}/include {headers}"
    assert "plugin.h" in headers
    author(f"cc -std=c11 -xc {strict}; c++ -std=c++11 -xc++ {strict}")


def test_the_rust_example_passes_the_kit(weir, author):
    rustc = program("rustc", "/usr/bin")
    author(
        f"{rustc} --edition 2021 --crate-type cdylib -Dwarnings {ROOT}/sdk/rust/squares.rs -o squares.so $(pkg-config --libs weir)"
    )
    weir("plugins", "test", "squares.so")
    found = weir.rows(
        "-f", "squares://", "--rows", 5000, env={"WEIR_PLUGIN_PATH": str(weir.folder)}
    )
    assert found == [{"n": n, "square": n * n} for n in range(5000)]


def modules():
    needs_a_server = ("postgresql", "mysql")
    found = (Path(Weir(ROOT).program).parent / "plugins").glob("*.so")
    return sorted(path.stem for path in found if path.stem not in needs_a_server)


@pytest.mark.parametrize("name", modules())
def test_bundled_plugins_pass_the_kit(weir, name):
    sample = weir.folder / f"sample.{name}"
    if name == "orc":
        pyarrow.orc.write_table(pa.table({"n": range(5000)}), sample, stripe_size=1024)
    elif name == "zip":
        with zipfile.ZipFile(sample, "w") as archive:
            archive.writestr("a.csv", "n\n1\n")
    else:
        sample.write_text("n  s\n1  a\n2  b\n")
    flags = [] if name == "xls" else ["--sample", sample]
    weir("plugins", "test", Path(weir.program).parent / f"plugins/{name}.so", *flags)


def test_database_plugins_pass_the_kit(weir, database_server):
    name = "postgresql" if database_server.kind == "postgresql" else "mysql"
    weir(
        "plugins",
        "test",
        Path(weir.program).parent / f"plugins/{name}.so",
        "--url",
        database_server.url,
    )


def test_a_missing_plugin_names_its_package(weir, author, prefix):
    [folder] = {path.parent for path in prefix.glob("**/weir/csv.so")}
    for install in (ROOT / "debian").glob("weir-plugin-*.install"):
        for name in re.findall(r"/weir/(\w+)", install.read_text()):
            [plugin] = json.loads((folder / f"{name}.json").read_text())["plugins"]
            hidden = (folder / f"{name}.so").rename(folder / "hidden")
            messages = [
                weir.fails("run", "-f", f"{s}://127.0.0.1:1/x")
                for s in plugin["schemes"].split("|")
            ]
            hidden.rename(folder / f"{name}.so")
            assert all(install.stem in message for message in messages)


def test_the_installed_manual_completion_and_schema_work(author, prefix):
    page = author(f"groff -ww -man -Tascii -P-cbou {prefix}/share/man/man?/weir* 2>&1")
    assert "--on-error" in page and "--delimiter" in page and "warning" not in page.split("NAME")[0]
    bash = f"source {prefix}/share/bash-completion/completions/weir; "
    bash += 'try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _weir; echo "${COMPREPLY[*]}"; }; '
    assert author(
        bash + "try weir ins; try weir run --delim; try weir import --mode ups"
    ).split() == ["inspect", "--delimiter", "upsert"]
    zsh = f"compadd() {{ echo ${{(P)2}} }}; f() {{ . {prefix}/share/zsh/*/_weir }}; words=(weir db l); CURRENT=3; f"
    assert author(f"{program('zsh')} -fc '{zsh}'") == "query load dump\n"
    schema = json.loads((prefix / "share/weir/pipeline.schema.json").read_text())
    for path in (ROOT / "pipelines").glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"sinks": {"o": {"url": "x", "mode": "merge"}}}, schema)


def test_the_option_reference_is_current(weir):
    stale = "run: build/weir describe reference > docs/options.md"
    assert weir("describe", "reference").out == (ROOT / "docs/options.md").read_text(), stale


def test_debian_builds_with_every_listed_package():
    lines = [line.split() for line in (ROOT / "packages.txt").read_text().splitlines()]
    listed = {line[2] for line in lines if line[:2] == ["build", "apt"]} - {"gcc", "g++"}
    depends = re.search(
        r"Build-Depends:(.*?)\n\S", (ROOT / "debian/control").read_text(), re.DOTALL
    )
    assert listed <= {name.strip() for name in depends[1].split(",")}


def run_programs(weir, source, sink, **options):
    endpoints = {"sources": {"a": {"url": "exec://", "command": source}}}
    endpoints["sinks"] = {"o": {"url": "exec://", "command": sink, "format": "jsonl"}}
    weir.write("job/p.yaml", json.dumps(endpoints))
    return weir("run", "job/p.yaml", **options)


def test_exec_passes_arguments_and_rows_without_a_shell(weir):
    done = run_programs(weir, ["printf", r"a,b\n1,%s\n", "$(id); *"], ["tee", "o.jsonl"])
    assert (weir.folder / "job/o.jsonl").read_text() == '{"a":1,"b":"$(id); *"}\n'
    assert done.out == ""


def test_a_failing_program_fails_the_run_and_no_sink_starts(weir):
    failing = ["sh", "-c", r"printf 'a\n1\n'; exit 3"]
    assert "exited with code 3" in run_programs(weir, failing, ["tee", "o.jsonl"], code=2).err
    assert not (weir.folder / "job/o.jsonl").exists()
    assert "false exited" in run_programs(weir, ["echo", "a"], ["false"], code=2).err


def test_exec_is_only_for_pipeline_files(weir):
    assert "pipeline file" in weir.fails("run", "-f", "exec://", "--command", "true")
    view = "CREATE TEMPORARY VIEW v USING csv OPTIONS (path 'exec://', command 'true'); SELECT * FROM v"
    assert "may not name it" in weir.fails("run", "-q", view)
