"""python -m tools.papers FOLDER"""

import argparse
from pathlib import Path

from receptron.files import replace_file
from receptron.plots import save

from . import receptron_paper, xor_paper
from .exhibits import Table


def main() -> None:
    parser = argparse.ArgumentParser(description="Write both papers' tables and figures.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    page = ["# Both papers, from the running code", "All inputs are synthetic."]
    for paper in (receptron_paper, xor_paper):
        page.append(f"## {paper.TITLE}")
        for exhibit in paper.exhibits():
            page += [f"### {exhibit.title}", exhibit.caption]
            if isinstance(exhibit.body, Table):
                path = folder / f"{exhibit.name}.csv"
                replace_file(path, exhibit.body.csv().encode())
                page.append(exhibit.body.markdown())
            else:
                path = folder / f"{exhibit.name}.png"
                save(exhibit.body, path, overwrite=True)
                page.append(f"![{exhibit.title}]({path.name})")
            print(path)
    replace_file(folder / "README.md", ("\n\n".join(page) + "\n").encode())
    print(folder / "README.md")


main()
