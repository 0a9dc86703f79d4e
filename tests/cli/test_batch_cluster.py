"""The cluster samples, run by the real schedulers. GPUFILTER_TEST_SLURM=1, as root, adds Slurm."""

import contextlib
import os
import shutil
import socket
import subprocess

import pytest
from batches import contents, save_all, wait_until
from program import PATH, ROOT

SLURM_CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=localhost Default=YES State=UP
"""


@pytest.fixture
def spread(gpufilter, tmp_path):
    """Runs a batch through a script, and holds its files against those of a plain run."""
    save_all(tmp_path / "in", *(f"{n % 4}/it's {{}} $no {n}.png" for n in range(30)))
    steps = ["-r", "12x,6x", "-R", "in", "-o"]
    gpufilter(*steps, "plain/{rel}/{stem} {size}.jpg")

    def run(*command, **variables):
        subprocess.run(
            [*command, *steps, "shards/{rel}/{stem} {size}.jpg"],
            cwd=tmp_path,
            env={**gpufilter.environment, "GPUFILTER": str(PATH), **variables},
            stdin=subprocess.DEVNULL,
            timeout=300,
            check=True,
        )
        return contents(tmp_path / "shards"), contents(tmp_path / "plain")

    return run


@pytest.mark.skipif(not shutil.which("parallel"), reason="no GNU parallel")
@pytest.mark.parametrize("members", [("--gpus", "0,1,2"), ("--hosts", ":,:")])
def test_gnu_parallel(spread, tmp_path, members):
    script = ROOT / "samples/shards-parallel"
    shards, plain = spread(script, *members, PARALLEL_HOME=str(tmp_path))
    assert len(plain) == 60
    assert shards == plain


def free_ports():
    with socket.socket() as first, socket.socket() as second:
        first.bind(("127.0.0.1", 0))
        second.bind(("127.0.0.1", 0))
        return first.getsockname()[1], second.getsockname()[1]


@contextlib.contextmanager
def daemon(*command):
    # Slurm listens on the address of the host's name, so each daemon sees "localhost".
    renamed = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
    with subprocess.Popen([*renamed, *command]) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture
def slurm(tmp_path_factory):
    """A cluster of one node on loopback. Gives its configuration file."""
    if not os.environ.get("GPUFILTER_TEST_SLURM"):
        pytest.skip("GPUFILTER_TEST_SLURM is not set")
    folder = tmp_path_factory.mktemp("slurm")
    for name in ("state", "spool"):
        (folder / name).mkdir()
    configuration = folder / "slurm.conf"
    configuration.write_text(SLURM_CONFIGURATION.format(folder=folder, ports=free_ports()))
    (folder / "munge.key-file").touch(0o600)
    (folder / "munge.key-file").write_bytes(os.urandom(128))
    files = [f"--{n}={folder}/munge.{n}" for n in ("socket", "key-file", "pid-file", "seed-file")]
    # --force lets its socket lie in the test's private folder, which only root needs to reach.
    with daemon("munged", "--foreground", "--force", *files):
        wait_until((folder / "munge.socket").exists)
        with (
            daemon("slurmctld", "-D", "-f", configuration),
            daemon("slurmd", "-D", "-f", configuration),
        ):
            yield str(configuration)


def test_slurm(slurm, spread, tmp_path):
    script = ROOT / "samples/shards-slurm"
    shards, plain = spread("sbatch", "--wait", "--array=0-2", script, SLURM_CONF=slurm)
    assert len(list(tmp_path.glob("gpufilter-*.log"))) == 3
    assert len(plain) == 60
    assert shards == plain
