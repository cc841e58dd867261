import re

from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pulumi_gpu_operator.core.findings import Finding
from pulumi_gpu_operator.formats.write.markdown import markdown_of_review
from pulumi_gpu_operator.stack.review import Effect, InstallReview, Review

MARKUP = (
    "`",
    "``",
    "```",
    "\\",
    " ",
    "\n",
    "*",
    "_",
    "~~",
    "<i>",
    "</details>",
    "[a](b)",
    "@",
    "#",
    "1.",
    "-",
    "|",
    "a",
    "&",
)
TEXTS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=10).map(lambda parts: "".join(parts) + "a")


def rendered(text):
    finding = Finding("ignored-key", "error", (text,), text, text, file=text, line=1)
    install = InstallReview(
        "gpu-operator", text, text, "flux", "moved", Effect(), [finding], moved_from=text, notes=[text]
    )
    markdown = markdown_of_review(Review("abc", [install], passed_over=[text], notes=[text]))
    return re.sub("<code>[^<]*</code>", "", MarkdownIt().enable(["strikethrough", "table"]).render(markdown))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(TEXTS)
def test_no_text_changes_the_structure(text):
    assert re.findall("<[^>]*>", rendered(text)) == re.findall("<[^>]*>", rendered("a"))
    assert not re.search("[@#]", rendered(text))
