"""What the report opens with, and how it behaves in a real browser."""

import html
import os
import re
import shutil

import pytest
from pictures import store_runs
from runs import disturbed, store

import spbench


def answers():
    page = spbench.report().read_text()
    opening = page[page.index('id="answers"') : page.index('id="part1"')]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", opening.replace("</dt>", ": "))).split())


def race(runs, **slower):
    for number in range(runs):
        store(throughput=200.0 + number, latency_ms=[9 + number])
        store(throughput=100.0 + number, latency_ms=[2 + number / 9], ppi="omp", **slower)


def test_the_winners_are_named_with_the_p_value_of_the_rank_test():
    race(5)
    text = answers()
    assert re.search(
        r"Fastest: demo_tbb_farm, with 202 items/s .*? Next is demo_omp_farm, with 102", text
    )
    assert "Lowest latency: demo_omp_farm" in text
    assert text.count(f"is significant (p = {2 / 252:.2g})") == 2  # Two of C(10, 5) orders.


@pytest.mark.parametrize(
    ("runs", "slower", "words"),
    [
        (3, {}, "too few runs to tell them apart"),
        (5, disturbed(70), "disturbed runs could explain"),
    ],
)
def test_a_difference_that_may_be_chance_is_not_called_significant(runs, slower, words):
    race(runs, **slower)
    assert words in answers().split("Lowest")[0]


@pytest.mark.parametrize(
    "other", [{"machine_id": "00000000000b"}, {"params": "n=2"}, {"input_hash": "b", "label": "x"}]
)
def test_runs_of_other_work_or_machines_do_not_compete(other):
    store(input_hash="a")
    store(ppi="omp", **{"input_hash": "a"} | other)
    assert answers().count("No other configuration did this work") == 4


def test_a_lead_from_one_run_is_not_significant_and_no_p_value_suggests_that_it_is():
    for number in range(9):
        store(throughput=100.0 + number + 900 * (number == 0))
        store(throughput=120.0 + number, ppi="omp")
    assert "not significant: the lead comes from a few runs" in answers().split("Lowest")[0]


def test_a_rate_that_was_not_sustained_does_not_respond_soonest():
    store(frequency=9.0, response_ms=[7])
    store(frequency=9.0, response_ms=[3], ppi="omp", warnings="rate_not_sustained")
    text = answers()
    assert "Responds soonest: demo_tbb_farm" in text
    assert "Fastest" not in text


def test_the_bottleneck_of_the_winner_comes_from_its_timed_runs():
    options = {"param": {"stages": 2, "work_us": "500,3000"}, "items": 200}
    spbench.run("synthetic_sequential", **options)
    (sentence,) = spbench.explain("synthetic_sequential", **options).summary
    assert sentence in answers().split("Bottleneck: ")[1]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (driver := shutil.which("chromedriver")):
        pytest.skip("needs chromedriver")
    from selenium import webdriver

    folder = tmp_path_factory.mktemp("browser")
    store_runs(folder / "results", lines=2, repeat=1)
    store(folder / "results", ppi="x" * 90, label="<img src=x onerror=alert(1)>")
    page = spbench.report(folder / "results", folder / "report.html")
    options = webdriver.ChromeOptions()
    flags = "headless disable-gpu disable-background-networking disable-component-update"
    for flag in (
        *flags.split(),
        f"user-data-dir={folder}/profile",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:  # Chromium refuses to start its sandbox as root.
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
            opened.get(page.as_uri())
            yield opened


def shown_rows(browser):
    return browser.execute_script(
        "return [...document.querySelector('table.sortable').tBodies[0].rows]"
        ".filter(x => x.offsetHeight).map(x => [...x.cells].map(cell => cell.innerText))"
    )


def test_the_page_loads_nothing_and_logs_no_error(browser):
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []
    widths = browser.execute_script("return [...document.images].map(x => x.naturalWidth)")
    assert widths
    assert all(widths)


def test_a_table_sorts_by_number_and_filters_with_warnings_beside_their_rows(browser):
    heading = browser.find_element(
        "xpath", "//table[@class='sortable']//button[contains(., 'Throughput')]"
    )
    for descending in (False, True):
        heading.click()
        rates = [float(row[3].split()[0]) for row in shown_rows(browser)]
        assert rates == sorted(rates, reverse=descending)
    assert min(rates) < 10 < max(rates)  # As text, these would be in another order.
    box = browser.find_element("css selector", ".filter input")
    box.send_keys("TBB nthreads=1 not_sust")
    ((name, warnings, *_),) = shown_rows(browser)
    assert ("frequency=13.2" in name, warnings.strip()) == (True, "rate_not_sustained")


def test_nothing_but_a_table_is_wider_than_a_phone(browser):
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.execute_script("document.querySelectorAll('details').forEach(x => x.open = true)")
    assert browser.execute_script("return document.documentElement.scrollWidth") == 360
