"""The exit statuses. A studio's CI reads 1 as a missed target, so nothing else may give it."""

ANSWER_IS_NO, BAD_INPUT, FAILED, INTERRUPTED = 1, 2, 3, 130


class AnswerIsNo(Exception):  # noqa: N818
    """A command has done its work and printed the answer, which is no."""
