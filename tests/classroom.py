"""A generated class that fills in its worksheets, rightly or with a known mistake."""

import json
from math import log

import dtree_lab as dl


def right_answers(sheet):
    """The key, in the forms that the sheet's cells ask for."""
    answers = dict(sheet.key.answers)
    if report := answers.get("test"):
        answers["test"] = {
            **{
                f"true {true}, predicted {said}": int(count)
                for (true, said), count in report.confusion.stack().items()
            },
            "error rate": report.error,
            "error rate of the baseline": 1 - report.baseline,
        }
    if "rules" in answers:
        answers["rules"] = [str(rule) for rule in answers["rules"]]
    return answers


def by_hand(answer):
    if isinstance(answer, dict):
        return {name: by_hand(part) for name, part in answer.items()}
    return round(answer, 3) if isinstance(answer, float) else answer


def natural_log(sheet, answers):
    answers["entropy"] *= log(2)


def stopped_at_the_remainder(sheet, answers):
    answers["gain"] = dl.scores(sheet.table)["conditional_entropy"].to_dict()


def accuracy_for_error(sheet, answers):
    answers["test"]["error rate"] = 1 - answers["test"]["error rate"]


MISTAKES = {
    "natural log": ("entropy", natural_log),
    "stopped at the remainder": ("gain", stopped_at_the_remainder),
    "accuracy for error": ("test", accuracy_for_error),
}


def notebook(sheet, answers=None, cells=(), mistake=None):
    """The sheet's notebook with these answers in their own cells, and further cells at the end."""
    answers = right_answers(sheet) if answers is None else answers
    if mistake:
        MISTAKES[mistake][1](sheet, answers)
    content = json.loads(sheet.to_notebook())
    for cell in content["cells"]:
        for topic, answer in answers.items():
            if f'answers["{topic}"] =' in cell["source"]:
                check = cell["source"].splitlines()[-1]
                cell["source"] = f'answers["{topic}"] = {by_hand(answer)!r}\n\n{check}'
    blank = content["cells"][-1]
    content["cells"] += [blank | {"id": f"more-{n}", "source": s} for n, s in enumerate(cells)]
    return json.dumps(content, ensure_ascii=False).encode()
