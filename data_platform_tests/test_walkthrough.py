import re
import shlex

from data_platform_tests.deployment import CHECKOUT

PAGE = (CHECKOUT / "docs" / "walkthrough.md").read_text()


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_walkthrough_adds_a_checked_domain_with_no_other_edit(deployment):
    for path, text in re.findall(r"`([\w/.]+\.(?:py|sql))`\n\n```\w+\n(.*?)```", PAGE, re.DOTALL):
        deployment.write(path, text)
    landed = deployment.landing("garden") / "harvest.csv"
    landed.write_text(block("csv"))
    materialize, query = map(shlex.split, block("sh").splitlines())

    deployment.run(*materialize)
    shown = deployment.run(*query).stdout
    assert shown.split()[-4:] == ["bean", "0.400000000", "tomato", "3.250000000"]
    assert deployment.checks("garden_bronze.harvest").keys() == {"key"}
    assert deployment.checks("garden_gold.crops").keys() == {"key", "max_change"}

    landed.write_text(block("csv").replace("2.00", "200"))
    assert block("text").strip() in deployment.run(*materialize, ok=False).output
    assert deployment.run(*query).stdout == shown
