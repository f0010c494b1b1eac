import pytest
from operators.model import MODEL

from .campaign import Campaign


@pytest.mark.parametrize("count", [400, pytest.param(10_000, marks=pytest.mark.full)])
def test_every_way_of_running_agrees(count, tmp_path):
    campaign = Campaign(tmp_path)
    if reports := [report for seed in range(count) if (report := campaign.attempt(seed))]:
        pytest.fail("\n\n".join(reports), pytrace=False)
    assert campaign.judge.tally["ONNX Runtime: agreed"] > count / 4
    assert campaign.judge.tally["runs compared: 2"] > count / 4
    assert len(MODEL.keys() - campaign.reached.keys()) <= (0 if count > 400 else len(MODEL) / 10)
