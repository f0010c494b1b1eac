import numpy as np
import pytest

from operators.model import MODEL

from .campaign import Campaign


@pytest.mark.parametrize("count", [300, pytest.param(2000, marks=pytest.mark.full)])
def test_every_way_of_running_agrees(count, tmp_path):
    campaign = Campaign(tmp_path)
    if reports := [report for seed in range(count) if (report := campaign.attempt(seed))]:
        pytest.fail("\n\n".join(reports), pytrace=False)
    assert campaign.judge.tally["ONNX Runtime: agreed"] > count / 4
    assert campaign.judge.tally["runs compared: 2"] > count / 4
    assert campaign.judge.tally["failed runs compared"] > count / 40
    assert campaign.judge.tally["dumps compared"] == count / 4
    assert len(MODEL.keys() - campaign.reached.keys()) <= (0 if count > 300 else len(MODEL) / 10)


@pytest.mark.parametrize("op", ["Add", "BatchMatMul"])
def test_an_error_of_one_in_a_thousand_is_noticed(op, monkeypatch, tmp_path):
    right = MODEL[op]

    def slightly_wrong(*arguments, **attributes):
        result = right(*arguments, **attributes)
        y = np.asarray(result[0] if isinstance(result, list) else result)
        return y * np.float32(1.001) if y.dtype == np.float32 else y

    monkeypatch.setitem(MODEL, op, slightly_wrong)
    campaign = Campaign(tmp_path, onnx=False)
    report = next(filter(None, map(campaign.attempt, range(150))))
    assert "differ" in report and op in report
