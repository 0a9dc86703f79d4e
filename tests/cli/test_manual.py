"""Keeps the option table, --help, the manual and the completions in step."""

import os
import re
import shutil
import subprocess

import pytest
from program import PATH, ROOT
from terminal import Terminal

MAN = ROOT / "man"
TABLE = re.findall(
    r"""^    \{"([a-z-]+)", (?:'(.)'|0), (NULL|")""",
    (ROOT / "src/cli/options.c").read_text(),
    re.MULTILINE,
)
LONG = {f"--{name}" for name, _, _ in TABLE}
SHORT = {f"-{letter}" for _, letter, _ in TABLE if letter}
SIGNATURES = {(letter, name, value != "NULL") for name, letter, value in TABLE}


@pytest.fixture(scope="module")
def choices():
    """The words that each option takes, from what it says when it is given another."""
    found = {}
    for name in (f"--{name}" for name, _, value in TABLE if value != "NULL"):
        refusal = subprocess.run([PATH, f"{name}=zz", "-V"], capture_output=True, check=False)
        if listed := re.search(r"expected (.+ or .+)", refusal.stderr.decode()):
            words = {w for w in re.split(", | or ", listed[1]) if re.fullmatch("[a-z0-9-]+", w)}
            found |= {name: words} if len(words) > 1 else {}
    assert {"--mode", "--kernel", "--format", "--device", "--background"} <= found.keys()
    return found


def assert_describes_the_table(entries, choices):
    """Each entry is an option's letter, name, argument and text."""
    assert {(letter, name, bool(value)) for letter, name, value, _ in entries} == SIGNATURES
    for _, name, value, text in entries:
        assert choices.get(f"--{name}", set()) <= set(re.findall(r"[\w-]+", value + text)), name


def test_help_describes_every_option(gpufilter, choices):
    text = gpufilter("--help").stdout.decode()
    entry = r"^  (?:-(.),|   ) --([a-z-]+)([ []\S+)?(.*(?:\n {30}.*)*)"
    assert_describes_the_table(re.findall(entry, text, re.MULTILINE), choices)
    assert max(map(len, text.splitlines())) <= 80


def test_the_manual_describes_every_option(choices):
    page = (MAN / "gpufilter.1").read_text()
    formats = page.partition(".Sh FORMATS")[2].partition(".El")[0]
    page = page.replace(".Sx FORMATS", formats)
    entry = r"^\.It Fl (?:(.) , )?-([a-z-]+)(.*)((?:\n(?!\.It Fl|\.S[sh] ).*)*)"
    assert_describes_the_table(re.findall(entry, page, re.MULTILINE), choices)


def test_the_manual_lists_every_environment_variable():
    sources = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    documented = re.findall(r"^\.It Ev (GPUFILTER_\w+)", (MAN / "gpufilter.1").read_text(), re.M)
    assert set(documented) == set(re.findall(r'"(GPUFILTER_[A-Z_]+)"', sources))


def require(tool):
    if not shutil.which(tool):
        pytest.skip(f"no {tool}")


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def test_the_manual_is_clean():
    require("mandoc")
    assert output_of("mandoc", "-Tlint", "-Wstyle", MAN / "gpufilter.1") == ""


def bash_offers(line, _):
    script = """source "$1"; COMP_WORDS=("${@:2}"); COMP_CWORD=$(($# - 2))
        _gpufilter gpufilter "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo " ${COMPREPLY[*]}" """
    return output_of("bash", "-c", script, "-", MAN / "gpufilter.bash", *line.split(" ")).split()


def fish_offers(line, folder):
    script = "source $argv[1]; complete -C $argv[2]"
    home = {"PATH": f"{PATH.parent}:{os.environ['PATH']}", "HOME": folder}
    command = "fish", "--no-config", "-c", script, MAN / "gpufilter.fish", line
    return [offer.split("\t")[0] for offer in output_of(*command, env=home).splitlines()]


def zsh_offers(line, folder):
    """zsh completes only in its line editor, so this types a tab and notes what is added."""
    shutil.copy(MAN / "gpufilter.zsh", folder / "_gpufilter")
    (folder / ".zshrc").write_text("""
        fpath=($ZDOTDIR $fpath); autoload -U compinit; compinit -u
        compadd() {
            local -a offers
            (( ${@[(I)-[ADO]]} )) || { builtin compadd -O offers "$@"; print -l offer:$^offers }
            builtin compadd "$@"
        }
        offer() { _main_complete; print finished }
        zle -C offer complete-word offer; bindkey '^I' offer; PS1=ready""")
    home = {"PATH": os.environ["PATH"], "ZDOTDIR": folder, "TERM": "vt100"}
    with Terminal(["zsh", "--no-globalrcs", "-i"], env=home) as terminal:
        terminal.wait_for(b"ready")
        os.write(terminal.master, line.encode() + b"\t")
        terminal.wait_for(b"finished")
        return re.findall(r"offer:(\S+)", terminal.output.decode())


@pytest.mark.parametrize(
    ("shell", "offers"), [("bash", bash_offers), ("fish", fish_offers), ("zsh", zsh_offers)]
)
def test_completion_offers_every_option_and_choice(shell, offers, choices, tmp_path):
    require(shell)
    assert set(offers("gpufilter -", tmp_path)) == LONG | SHORT
    for option, words in choices.items():
        assert set(offers(f"gpufilter {option} ", tmp_path)) == words, option
