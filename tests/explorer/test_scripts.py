"""Both forms of the scene's script run, and print the page's answer and score."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.features.python_tab.feature import SCRIPT_WRITERS
from explorer.state.scene_scores import score_scene
from knn.evaluation.methods import METHOD_TITLES, EvaluationMethod
from knn.evaluation.score_names import CLASSIFICATION_SCORE_TITLES
from knn.progress import run_to_completion


def save_downloads(driver, directory):
    for name, content in driver.platform.downloads.items():
        (directory / name).write_bytes(content)


def run_script(driver, form, capsys):
    """Return the output before the score's line, the script's variables, and its text."""
    driver.dispatch_action("python", form).dispatch_action("copy-script")
    script = driver.platform.clipboard
    exec(script, names := {})
    return capsys.readouterr().out.rsplit("\n", 2)[0], names, script


@pytest.mark.parametrize("form", SCRIPT_WRITERS)
@pytest.mark.parametrize("title", ["Three colors", "Fruit", "Iris", "Wine"])
def test_script_prints_the_prediction(driver, title, form, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver.open_preset(title).dispatch_action("toggle-map")
    driver.dispatch_action("set", "weights", "distance")
    driver.dispatch_action("save-script-data").wait_until_idle()
    save_downloads(driver, tmp_path)
    printed, names, _ = run_script(driver, form, capsys)
    assert printed == driver.prediction
    np.testing.assert_array_equal(names["X"], driver.scene.data.X)


@pytest.mark.parametrize("form", SCRIPT_WRITERS)
@pytest.mark.parametrize("scale", ["none", "standard", "minmax"])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "cosine"])
def test_script_has_same_distances_with_unordered_features(driver, metric, scale, form, capsys):
    for row, word in enumerate("abcabcabc"):
        driver.type_cell(row, 1, word)
    driver.dispatch_action("query", 0, 4.7)
    driver.dispatch_action("set", "metric", metric)
    driver.dispatch_action("set", "scale", scale)
    model, query = (run_script(driver, form, capsys)[1][name] for name in ("model", "query"))
    distances, _ = (
        model.kneighbors([query])
        if form == "knn"
        else model[1].kneighbors(model[0].transform([query]))
    )
    assert distances[0] == pytest.approx(
        [each.distance for each in driver.breakdown.explanation.neighbors]
    )


def test_script_comments_on_tie_that_scikit_learn_breaks_differently(driver, capsys):
    assert "tied" not in run_script(driver, "sklearn", capsys)[2]
    assert run_script(driver.dispatch_action("lesson", "Ties"), "knn", capsys)[0] == "green"
    printed, _, script = run_script(driver, "sklearn", capsys)
    assert printed == "blue"
    assert "The vote is tied. KNN Explorer says 'green'" in script


@pytest.mark.parametrize("form", SCRIPT_WRITERS)
def test_numerals_keep_their_order_and_text_stays_text(driver, form, capsys):
    driver.dispatch_action("lesson", "Ties").dispatch_action("set", "ties", "lowest-label")
    driver.dispatch_action("rename-class", 0, "01")
    driver.dispatch_action("rename-class", 1, "9")
    driver.dispatch_action("rename-class", 2, "10")
    assert run_script(driver, form, capsys)[0] == driver.prediction == "9"
    markup = "x'\"\\\nprint(1 / 0)\r#"
    driver.dispatch_action("rename-column", 0, markup)
    driver.dispatch_action("rename-class", 1, markup)
    driver.dispatch_action("set", "k", 1)
    assert run_script(driver, form, capsys)[0] == markup


def test_script_reads_only_its_own_data_file(driver, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    driver.open_preset("Moons").dispatch_action("toggle-map")
    driver.dispatch_action("generate", "sample_count", 1000)
    driver.dispatch_action("save-script-data").wait_until_idle()
    save_downloads(driver, tmp_path)
    first_X, first_script = driver.scene.data.X, run_script(driver, "knn", capsys)[2]
    with pytest.raises(FileNotFoundError):
        run_script(driver.dispatch_action("generate", "seed", 2), "knn", capsys)
    save_downloads(driver.dispatch_action("save-script-data").wait_until_idle(), tmp_path)
    np.testing.assert_array_equal(run_script(driver, "knn", capsys)[1]["X"], driver.scene.data.X)
    exec(first_script, names := {})
    np.testing.assert_array_equal(names["X"], first_X)


def create_table_text(seed, row_count, soils=("clay", "sand"), labels="ab"):
    """Imbalanced rows without ties. A third of them lack "v", which is skewed."""
    rng, lines = np.random.default_rng(seed), ["u,v,soil,class"]
    for index in range(row_count):
        code = (index % 4 == 0) * (1 + index % 8 // 4 * (len(labels) - 2))
        v = "" if index % 3 == 0 else f"{rng.exponential(30 + 20 * code):.5f}"
        lines.append(f"{rng.normal(code):.5f},{v},{rng.choice(soils)},{labels[code]}")
    return "\n".join(lines) + "\n"


def open_table(driver, text, method, **changes):
    driver.dispatch_action("toggle-map").paste_text(text).accept_import()
    driver.dispatch_action("all-features").dispatch_action("set", "weights", "distance")
    return driver.open_scene(replace(driver.scene, evaluation=method, **changes))


def assert_scripts_reproduce_the_scene(driver, capsys):
    scene = driver.scene
    scores = run_to_completion(score_scene(scene, [scene.parameters.k]))
    for form in SCRIPT_WRITERS:
        printed, names, _ = run_script(driver, form, capsys)
        assert (printed, names["score"]) == (driver.prediction, pytest.approx(scores.values[0]))
        if form == "knn":
            np.testing.assert_array_equal(names["scores"].predicted, scores.predicted)


@pytest.mark.parametrize("method_name", METHOD_TITLES)
def test_scripts_reproduce_the_evaluation(driver, method_name, capsys):
    open_table(driver, create_table_text(0, 80), EvaluationMethod(method_name, 3, 0.4, 30, seed=7))
    if method_name == "test-file":
        driver.drop_file("test.csv", create_table_text(1, 30, ("clay", "peat")).encode(), "test")
    scene = driver.scene
    changes = [{"has_balanced_votes": True}, {"chosen_threshold": 0.3}]
    changes += [
        {"score_name": name, "chosen_threshold": 0.6} for name in CLASSIFICATION_SCORE_TITLES
    ]
    for change in [{}, *changes]:
        assert_scripts_reproduce_the_scene(driver.open_scene(replace(scene, **change)), capsys)


@pytest.mark.parametrize("method_name", ["leave-one-out", "folds", "holdout"])
def test_scripts_reproduce_a_single_row_class_and_too_large_a_k(driver, method_name, capsys):
    text = create_table_text(0, 24, labels="abc") + "0.5,20,clay,d\n"
    open_table(driver, text, EvaluationMethod(method_name, holdout_share=0.4))
    assert_scripts_reproduce_the_scene(driver.dispatch_action("set", "k", 50), capsys)


def test_scripts_read_a_test_file_that_lacks_a_feature(driver, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    open_table(driver, create_table_text(0, 500), EvaluationMethod(), has_balanced_votes=True)
    text = create_table_text(1, 40, ["clay"], "abc").replace(",clay", "").replace(",soil", "")
    driver.drop_file("test.csv", (text + "1,2,\n").encode(), "test")
    assert driver.scene.evaluation.name == "test-file"
    save_downloads(driver.dispatch_action("save-script-data").wait_until_idle(), tmp_path)
    assert_scripts_reproduce_the_scene(driver, capsys)


@pytest.mark.parametrize(("scale", "soils"), [("standard", ["clay"]), ("minmax", ["clay", "sand"])])
def test_scripts_reproduce_folds_under_cosine(driver, scale, soils, capsys):
    open_table(driver, create_table_text(0, 60, soils), EvaluationMethod("folds", 3))
    driver.dispatch_action("set", "metric", "cosine").dispatch_action("set", "scale", scale)
    assert_scripts_reproduce_the_scene(driver, capsys)


@pytest.mark.parametrize("form", SCRIPT_WRITERS)
def test_script_has_same_hamming_distances(driver, form, capsys):
    driver.open_preset("Fruit").dispatch_action("set", "metric", "hamming")
    model, query = (run_script(driver, form, capsys)[1][name] for name in ("model", "query"))
    neighbors = driver.breakdown.explanation.neighbors[: driver.scene.parameters.k]
    assert model.kneighbors([query])[0][0].tolist() == [each.distance for each in neighbors]
