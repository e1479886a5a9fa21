"""Course folders as earlier releases left them. Never rewrite a zip: add one for each new format.

course-5a72f45.zip was released twice from a private folder, marked, marked by hand in hand-marks.csv and in nbgrader's
gradebook, and marked again after one student changed an answer. Only the paths in it were edited.
"""

import zipfile
from pathlib import Path

import pytest

NAME, SECOND = "1_inversions", "2_coverage"
TABLES = ("hand-marks.csv", "marks.csv", "totals.csv")


@pytest.fixture
def stored(classroom, tmp_path):
    def unpack(release):
        with zipfile.ZipFile(Path(__file__).with_name(f"course-{release}.zip")) as archive:
            archive.extractall(tmp_path / "course")
        return classroom(tmp_path / "course")

    return unpack


def test_a_course_made_by_5a72f45_opens_whole(stored):
    course = stored("5a72f45")
    before = {file: course.table(file) for file in TABLES}
    for made in (course.folder / "totals.csv", *course.folder.glob("feedback/*/*")):
        made.unlink()
    assert course.run("report").returncode == 0
    assert {file: course.table(file) for file in TABLES} == before
    assert [(row["student"], row["total"]) for row in before["totals.csv"]] == [("'007", "32"), ("student1", "15")]
    for text in ("Très bien, but part 3 is vague.", "Label the axes.", "Off by one.", "The tail falls as"):
        assert text in course.page("007", NAME)
    assert "Entered in nbgrader." in course.page("007", SECOND)
    assert "From the printed copy." in course.page("student1", SECOND)

    # Running its work again, on the assignments that it was given, changes no mark and flags no more of them.
    marked = course.run("mark", "--again")
    assert (marked.returncode, marked.stderr.count("was not marked (damaged)")) == (1, 1)
    assert {file: course.table(file) for file in TABLES} == before
    assert "lecturer" in course.run("release", "student2").stderr  # it still knows its private folder
