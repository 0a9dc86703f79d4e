"""write_seeds.py NAME FOLDER: writes what seeds() of seeds/NAME.py yields, a file each."""

import runpy
import sys
from pathlib import Path


def main(name: str, folder: str) -> None:
    seeds = runpy.run_path(str(Path(__file__).parent / "seeds" / f"{name}.py"))["seeds"]
    Path(folder).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        Path(folder, f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main(*sys.argv[1:])
