from harness.plots import Column, Plot
from harness.stats.intervals import Interval


def test_the_line_passes_over_a_column_without_a_value():
    values = [Interval(2, 1, 3), None, Interval(10, 9, 10), Interval(0, 0, 1)]
    plot = Plot("Scores", [Column("day", value=value) for value in values], 10)
    assert plot.line == "12.5,80.0 62.5,0.0 87.5,100.0"
    assert plot.bars == ""


def test_bars_are_in_proportion_to_the_largest_amount():
    plot = Plot("Replies", [Column("day", amount=amount) for amount in (5, 0, 20, 10)], 10)
    assert plot.bars == "M12.5,100 v-10.0 M62.5,100 v-40.0 M87.5,100 v-20.0"
    assert plot.line == ""


def test_the_last_column_always_has_its_label():
    def labels(columns):
        plot = Plot("Scores", [Column(f"v{number}") for number in range(1, columns + 1)], 100)
        return [place.column.label for place in plot.labelled]

    assert labels(3) == ["v1", "v2", "v3"]
    assert labels(20) == ["v2", "v5", "v8", "v11", "v14", "v17", "v20"]
