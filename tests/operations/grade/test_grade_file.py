from canonset.model.answer import Grade
from canonset.operations.grade.output import GradeFile


def test_a_grade_that_a_kill_cut_at_any_byte_is_dropped(tmp_path):
    path = tmp_path / "grades.jsonl"
    line = Grade(id="café", outcome="resolved", key="k").to_json().encode()
    for size in range(1, len(line)):
        path.write_bytes(line + b"\n" + line[:size])
        assert list(GradeFile(path).earlier("café")) == ["k"]
        assert path.read_bytes() == line + b"\n"
