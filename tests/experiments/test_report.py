import json
import shutil

import pytest
from bs4 import BeautifulSoup
from support import toy_records, write_jsonl

pytest.importorskip("matplotlib", reason='reports need pip install ".[report]"')

import factkit
from factkit.data import VERDICTS
from factkit.experiments.reports import analysis, figures, mistakes, ranking
from factkit.experiments.reports.report import report
from factkit.experiments.reports.runs import find_runs
from factkit.experiments.reports.sweep_tables import tables_in
from factkit.experiments.reports.topics import Topics
from factkit.experiments.sweeps.sweep import sweep
from factkit.experiments.sweeps.tables import as_text
from factkit.metrics import calibration_error
from factkit.training.run_writer import RunWriter

MARKUP = "<img src=x onerror=alert(1)> $\\frac{a$ & {{ 7 * 7 }}"


def read(page):
    return BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser")


def texts(page, selector):
    return [" ".join(element.get_text().split()) for element in page.select(selector)]


def edit(path, change):
    value = json.loads(path.read_text())
    change(value)
    path.write_text(json.dumps(value))


def outcome(truth, label, confidence=0.9, claim="A claim.", evidence=(), gold=()):
    probabilities = dict.fromkeys(VERDICTS, (1 - confidence) / 2) | {label: confidence}
    known = {"truth": truth, "gold": gold}
    return {"claim": claim, "label": label, "probabilities": probabilities, "evidence": evidence, **known}


@pytest.fixture
def page_of(tmp_path):
    return lambda *runs: read(report(runs, tmp_path / "page.html"))


@pytest.fixture
def copy_run(tiny_run, tmp_path):
    return lambda name: RunWriter(shutil.copytree(tiny_run.path, tmp_path / name))


@pytest.fixture(scope="module")
def markup_run(make_config, tmp_path_factory):
    """Every text is markup. Each claim comes with both labels, so that half must be wrong."""
    folder = tmp_path_factory.mktemp("markup")
    labels = [MARKUP, "$plain$"]
    evidence = [{"id": MARKUP, "title": MARKUP, "text": MARKUP}, "The lamp is red."]
    records = [
        {"id": f"{MARKUP}{label}{n}", "claim": f"{MARKUP} {n}", "label": label, "evidence": evidence}
        for n in range(3)
        for label in labels
    ]
    config = make_config()
    data = str(write_jsonl(folder / "data.jsonl", records))
    config["data"] = {"reader": {"type": "jsonl", "labels": labels}, "train": data, "dev": data, "test": data}
    config["model"]["topics"] |= {"min_count": 1, "max_share": 1.0}
    config["trainer"]["epochs"] = 2
    return factkit.train(config, folder / "$a_b^{$ & 'c'").path


def test_a_moved_run_needs_neither_its_data_nor_its_weights(cli, tiny_run, copy_run, tmp_path):
    folder = copy_run("moved")
    folder.weights.unlink()
    shutil.rmtree(folder.encoder)
    edit(folder.config, lambda config: config["data"].update(train="gone.jsonl", dev="gone.jsonl"))
    result = cli("report", folder.path, "-o", tmp_path / "page.html")
    assert (result.exit_code, result.stdout.strip()) == (0, str(tmp_path / "page.html"))
    page, dev = read(tmp_path / "page.html"), tiny_run.metrics["dev"]
    low, high = dev["accuracy_interval"]
    assert texts(page, ".metrics td")[0] == f"{dev['accuracy']:.3f} {low:.3f}–{high:.3f}"
    assert texts(page, ".provenance .prose") == ["given with the claims"] * 2
    right = sum(int(cell.split()[0]) for cell in texts(page, ".confusion .right"))
    assert right == round(dev["accuracy"] * dev["count"])
    assert len(page.select("svg.chart")) == len(page.select(".topics li")) == 3
    assert len(page.select(".mistake")) == min(dev["count"] - right, mistakes.SHOWN)
    assert "topical weight" in texts(page, ".measures")[0]
    vocabulary, weights = tiny_run.model.topics.words(), tiny_run.model.topics.topic_words()
    assert texts(page, ".topics li")[0].split(", ")[0] == vocabulary[weights[0].argmax()]
    marked = {word.lower() for word in texts(page, ".mistake mark")}
    assert marked and marked <= set(vocabulary)


def test_users_text_stays_text(page_of, markup_run, tiny_run):
    page = page_of(markup_run, tiny_run.path)
    assert not page.select("img, script")
    assert MARKUP in texts(page, ".confusion th")
    assert texts(page, ".claim")[0].startswith(MARKUP)
    assert markup_run.name in texts(page, ".legend li")
    assert "These runs were not scored on the same dev examples." in texts(page, ".warning")
    ids = [element["id"] for element in page.select("[id]")]
    assert len(ids) == len(set(ids))


def test_the_page_fits_a_phone_follows_the_theme_and_loads_nothing(markup_run, tiny_run, tmp_path):
    sync_api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    address = report([markup_run, tiny_run.path], tmp_path / "page.html").as_uri()
    events = []
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 320, "height": 640})
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 320
        ink = "getComputedStyle(document.querySelector('.chart text')).fill"
        light = page.evaluate(ink)
        page.emulate_media(color_scheme="dark")
        assert page.evaluate(ink) != light
        bars = "(all) => all.map((bar) => getComputedStyle(bar).backgroundColor)"
        colours = set(page.locator(".coupling > span").evaluate_all(bars))
        assert len(colours) == 3 and "rgba(0, 0, 0, 0)" not in colours
    assert events == [address]


def test_arct_errors_show_both_warrants(page_of, tiny_config, tmp_path):
    header = "#id\twarrant0\twarrant1\tcorrectLabelW0orW1\treason\tclaim\n"
    rows = [f"{label}\tit is red\tit is blue\t{label}\tthe lamp is old\tthe lamp is near\n" for label in "01"]
    (data := tmp_path / "arct.txt").write_text(header + "".join(rows))
    tiny_config["data"] = {"reader": "arct", "train": str(data), "test": str(data)}
    tiny_config["model"] |= {"topics": None, "aggregator": "mean"}
    page = page_of(factkit.train(tiny_config, tmp_path / "arct").path)
    assert texts(page, ".choice [dir]") == ["it is red", "it is blue"]
    assert sorted(note.split(", ")[1] for note in texts(page, ".choice .stance")) == ["predicted", "right"]
    assert texts(page, ".split > summary") == ["Test in detail"]
    assert not page.select(".topics, mark, .weight")


def test_runs_that_scored_nothing_still_show_their_loss(page_of, tiny_config, tiny_run, tmp_path):
    del tiny_config["data"]["dev"]
    run = factkit.train(tiny_config, tmp_path / "unscored").path
    page = page_of(run)
    assert "nothing was scored" in page.get_text()
    assert len(page.select("svg.chart")) == 1
    assert texts(page_of(run, tiny_run.path), "#comparison [scope=row]") == ["tiny"]


def test_each_named_set_has_its_own_figures_and_labels(page_of, toy_file, tmp_path):
    names = {"SUPPORTS": "yes", "REFUTES": "no", "NOT ENOUGH INFO": "no"}
    file = write_jsonl(
        tmp_path / "two.jsonl", [item | {"label": names[item["label"]]} for item in toy_records()]
    )
    two = {"reader": {"type": "jsonl", "labels": ["yes", "no"]}, "train": file, "dev": file}
    two["labels"] = {"yes": "SUPPORTS", "no": ["REFUTES", "NOT ENOUGH INFO"]}
    sets = {"three": {"reader": "jsonl", "train": toy_file, "dev": toy_file}, "two": two}
    config = {"data": {"sets": sets}, "model": {"encoder": "text-hash", "aggregator": "mean"}}
    run = factkit.train(config | {"trainer": {"epochs": 1}}, tmp_path / "run")
    page, accuracy = page_of(run.path), run.metrics["dev"]["sets"]["two"]["accuracy"]
    assert texts(page, ".sets thead th") == ["Metric", "three", "two"]
    assert texts(page, ".sets td")[1].startswith(f"{accuracy:.3f}")
    counts = [
        [int(cell.split()[0]) for cell in texts(table, "tbody td, table > tr > td")]
        for table in page.select(".confusion")
    ]
    assert [(len(cells), sum(cells)) for cells in counts] == [(9, 18), (4, 18)]
    card = factkit.push(run, "me/mix", dry_run=True)["card"]
    assert (
        f"| dev, `two` | accuracy | {accuracy:.3f} |" in card
        and "| train, `two` | `two.jsonl` | 18 |" in card
    )


def test_an_older_run_shows_what_it_stored(page_of, copy_run):
    folder = copy_run("old")
    edit(folder.history, lambda history: history[0].pop("steps"))
    edit(folder.metrics, lambda metrics: metrics["dev"].update(errors={"page_missed": 1}))
    (folder.path / "dev-predictions.json").unlink()
    page = page_of(folder.path)
    assert "holds no dev predictions" in page.get_text()
    assert texts(page, "h4") == ["Slices", "Where FEVER score is lost"]
    assert len(page.select("svg.chart")) == 2


def test_a_missing_topic_plugin_costs_only_the_topics(page_of, copy_run):
    folder = copy_run("foreign")
    plugin = {"kind": "topics", "name": "nmf", "package": "factkit-nmf"}
    edit(folder.manifest, lambda manifest: manifest["plugins"].append(plugin))
    edit(folder.config, lambda config: config["model"].update(topics={"type": "nmf"}))
    page = page_of(folder.path)
    assert "'nmf' from factkit-nmf" in texts(page, ".warning")[0]
    assert page.select(".mistake .weight") and not page.select("mark")


def test_a_sweep_is_compared_by_variant(page_of, copy_run, tmp_path):
    accuracies = {"k-25/seed-1": 0.5, "k-25/seed-2": 0.7, "k-5/seed-1": 0.4}
    for name, accuracy in accuracies.items():
        folder = copy_run(f"sweep/{name}")
        edit(folder.metrics, lambda metrics, accuracy=accuracy: metrics["dev"].update(accuracy=accuracy))
    edit(folder.config, lambda config: config["trainer"].update(lr=0.5))
    edit(folder.config, lambda config: config["model"].update(aggregator={"type": "max"}))
    copy_run("sweep/k-5/seed-2").metrics.unlink()
    page = page_of(tmp_path / "sweep", folder.path)
    assert texts(page, "#comparison [scope=row]") == ["k-5", "k-25"]
    assert texts(page, "#comparison [scope=row] + td")[1] == "0.600 ±0.141"
    assert len(page.select("details.run")) == 3
    assert len(page.select(".overlay [data-curve]")) == 4
    assert texts(page, ".changes code") == ["model.aggregator.type=capsule", "trainer.lr=0.001"]
    assert texts(page, ".warning") == ["Left out, because unfinished: k-5/seed-2"]


def test_a_sweeps_table_gives_the_names_and_the_reference(tiny_config, tmp_path):
    variants = [
        {"name": "A: max", "set": {"model.aggregator": "max"}},
        {"name": "Z: capsules", "set": {}},
    ]
    sweep({"base": tiny_config, "variants": variants, "seeds": [1], "reference": "Z: capsules"}, tmp_path)
    (tmp_path / "notes.json").write_text("[1")
    found, _ = find_runs([tmp_path])
    assert [variant.name for variant in found] == ["Z: capsules", "A: max"]


@pytest.fixture
def small_sweep(toy_file, tmp_path):
    data = {"reader": "jsonl", "train": str(toy_file), "dev": str(toy_file)}
    base = {"data": data, "model": {"encoder": "text-hash", "aggregator": "mean"}, "trainer": {"epochs": 1}}
    return {"base": base, "seeds": [1], "output": str(tmp_path / "out"), "variants": {"plain": {}}}


def test_a_sweeps_page_agrees_with_its_table_and_says_what_is_missing(page_of, small_sweep, tmp_path):
    sweep(small_sweep | {"variants": {"plain": {"model.aggregator": "max"}}}, seeds=[7])
    capsules = {f"c{n}": {"model.aggregator": {"type": "capsule", "iterations": n}} for n in (1, 2)}
    small_sweep["variants"] |= capsules | {"broken": {"model.aggregator": "absent"}}
    summary = sweep(small_sweep, metrics=[metric := "slices.single_hop.accuracy"])
    page = page_of(tmp_path / "out")

    terminal = [" ".join(line.split()) for line in as_text(summary).splitlines()]
    assert texts(page, ".sweep tr") == terminal[:5] and metric in terminal[0]
    assert texts(page, "#comparison thead th")[1] == "Slices.single hop.accuracy"
    assert texts(page, "#comparison td:last-child") == ["1"] * 3
    stale, failed = texts(page, ".warning")
    assert stale == "Left out, because the sweep's table does not count them: plain/seed-7"
    assert failed == " ".join(terminal[-1].split()) and failed.startswith("Failed: broken, seed 1")
    assert [text for text in texts(page, ".changes code") if "type" not in text] == [
        f"model.aggregator.iterations={n}" for n in (1, 2)
    ]

    edit(tmp_path / "out/c1/seed-1/metrics.json", lambda metrics: metrics["dev"].pop("slices"))
    variants, left_out = find_runs([tmp_path / "out"])
    assert [variant.name for variant in variants] == ["plain", "c2"]
    assert left_out["trained again since the sweep's table"] == ["c1/seed-1"]
    assert tables_in(tmp_path / "out")[0].missing()[1].endswith("this table was written: c1, seed 1")


def test_a_single_seeds_figure_has_one_interval(page_of, small_sweep, tmp_path):
    small_sweep["variants"]["max"] = {"model.aggregator": "max"}
    low, high = sweep(small_sweep)["variants"][0]["metrics"]["accuracy"]["interval"]
    page = page_of(tmp_path / "out")
    assert f"{low:.3f} to {high:.3f}" in texts(page, ".sweep td")
    assert (
        texts(page, "#comparison td small")[0]
        == texts(page, ".metrics small")[0]
        == f"{low:.3f}\N{EN DASH}{high:.3f}"
    )


def test_seeds_of_different_models_never_share_a_row(copy_run, tmp_path):
    for seed in (1, 2, 3):
        folder = copy_run(f"sweep/a/seed-{seed}")
        edit(folder.config, lambda config, seed=seed: config.update(seed=seed))
    edit(folder.config, lambda config: config["model"].update(topics=None))
    variants, _ = find_runs([tmp_path / "sweep"])
    assert [variant.name for variant in variants] == ["a (seed 1, 2)", "a (seed 3)"]


def test_a_sweeps_tables_replace_no_other_file(small_sweep, tmp_path):
    (file := tmp_path / "mine.json").write_text(written := json.dumps(small_sweep))
    with pytest.raises(factkit.FactkitError, match=r"mine\.json exists and is no table"):
        sweep(file, tmp_path)
    assert file.read_text() == written


def test_a_report_replaces_only_an_unchanged_report(cli, tiny_run, tmp_path):
    page = tmp_path / "page.html"
    assert [cli("report", tiny_run.path, "-o", page).exit_code for _ in range(2)] == [0, 0]
    for text in ("<p>My own page.", page.read_text().replace("<main>", "<main>My remark.")):
        page.write_text(text)
        result = cli("report", tiny_run.path, "-o", page)
        assert result.exit_code == 2 and "no earlier report" in result.stderr and page.read_text() == text


def test_runs_of_one_name_are_told_apart(copy_run):
    variants, _ = find_runs([copy_run(name).path for name in ("a/run", "b/run", "b/other")])
    assert [variant.name for variant in variants] == ["a/run", "b/run", "other"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "there is no run at absent"),
        (["run/encoder"], "neither a run folder nor a sweep's folder"),
        (["run", "sweep/a/seed-1"], "seed-1 is unfinished"),
        (["sweep"], "every run in sweep is unfinished"),
        (["damaged"], "the run damaged is damaged"),
        (["run", "-o", "absent/page.html"], "the folder absent does not exist"),
        (["run", "-o", "run/metrics.json"], "is no earlier report"),
    ],
)
def test_mistakes_are_named(cli, copy_run, tmp_path, monkeypatch, arguments, message):
    copy_run("run")
    copy_run("sweep/a/seed-1").metrics.unlink()
    copy_run("damaged").config.write_text("{}")
    monkeypatch.chdir(tmp_path)
    result = cli("report", *arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert not (tmp_path / "report.html").exists()


def test_the_reliability_bins_add_up_to_the_calibration_error():
    cases = [("SUPPORTS", 1.0), ("REFUTES", 0.95), ("SUPPORTS", 0.55), ("SUPPORTS", 0.5), ("REFUTES", 0.4)]
    outcomes = [outcome(truth, "SUPPORTS", confidence) for truth, confidence in cases]
    bins = analysis.reliability(outcomes)
    assert [(part.count, part.right) for _, part in bins] == [(1, 0), (2, 2), (2, 1)]
    gap = sum(part.count * abs(confidence - part.accuracy) for confidence, part in bins) / len(cases)
    assert gap == pytest.approx(calibration_error([p for _, p in cases], [t == "SUPPORTS" for t, _ in cases]))
    assert analysis.confusion(outcomes, VERDICTS)["REFUTES"] == [2, 0, 0]


def test_slices_part_the_outcomes():
    outcomes = [outcome("SUPPORTS", "SUPPORTS", claim="knot " * length) for length in range(1, 8)]
    outcomes.append(outcome("REFUTES", "SUPPORTS", claim="It isn’t so and it is far too long"))
    found = {
        name: [(part.name, part.count, part.right) for part in parts]
        for name, parts in analysis.slices(outcomes, VERDICTS, {}).items()
    }
    assert found == {
        "Right label": [("SUPPORTS", 7, 7), ("REFUTES", 1, 0)],
        "Words in the claim": [("1 to 2", 2, 2), ("3 to 4", 2, 2), ("5 to 6", 2, 2), ("7 to 9", 2, 1)],
        "Negation in the claim": [("no", 7, 7), ("yes", 1, 0)],
    }


def test_errors_are_ranked_by_confidence_and_sentences_by_topical_weight():
    evidence = [{"id": "cafe\u0301:0", "topical_weight": 0.1}, {"id": "b:0", "topical_weight": 0.9}]
    surest = outcome("REFUTES", "SUPPORTS", 0.8, evidence=evidence, gold=[["x:0", "y:0"], ["café:0", "c:0"]])
    outcomes = [outcome("REFUTES", "SUPPORTS", 0.6), outcome("REFUTES", "REFUTES", 0.99), surest]
    first, _ = mistakes.most_confident(outcomes)
    assert [(item["topical_weight"], item["is_gold"]) for item in first.sentences] == [
        (0.9, False),
        (0.1, True),
    ]
    assert first.missing_gold == ["c:0"]


def test_topic_words_are_found_whole_in_any_case_or_accent_form():
    topics = Topics([["art", "café"], ["new", "new york", "c++"]])
    assert topics.split("Art starts at a Cafe\u0301 in New York, in C++.")[1::2] == [
        "Art",
        "Café",
        "New York",
        "C++",
    ]


def test_a_mean_curve_ends_with_the_shortest_seed():
    assert figures.mean_curve([[(1, 1.0), (2, 3.0), (3, 9.0)], [(1, 2.0), (2, 1.0)]]) == [(1, 1.5), (2, 2.0)]


def test_a_long_curve_is_averaged_down():
    assert figures.coarse([(1, 4.0), (2, 2.0), (3, 1.0), (4, 0.0)], most_points=2) == [(2, 3.0), (4, 0.5)]


def test_the_page_shows_how_right_verdicts_were_weighed(page_of, tiny_run):
    page = page_of(tiny_run.path)
    assert texts(page, ".weighing th")[1:4] == ["α, topical", "β, semantic", "Coupling"]
    assert texts(page, ".weighing .prose small")[0].startswith("Topic ")
    assert texts(page, ".ranking [scope=row]")[:2] == ["α, topical", "β, semantic"]
    assert ranking.COSINE in texts(page, ".ranking [scope=row]")


def test_auc_is_a_mean_over_the_claims_that_have_gold_and_other_sentences():
    def outcome(gold, *alphas):
        evidence = [{"id": str(n), "weights": {"topical": alpha}} for n, alpha in enumerate(alphas)]
        return {"claim": "", "gold": gold, "evidence": evidence}

    outcomes = [
        outcome([["0"]], 0.4, 0.4, 0.2),
        outcome([["0"]], 0.1, 0.9),
        outcome([], 1, 0),
        outcome([["0"]], 1),
    ]
    assert ranking.gold_ranking(outcomes) == ranking.Ranking(2, {"α, topical": (0.75 + 0) / 2})
    assert ranking.gold_ranking(outcomes[2:]) is None
