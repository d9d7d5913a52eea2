from testkit import changes
from testkit.browser import expect, figure, go, settled, visit
from testkit.changes import press, undo


def cells(page, name):
    page.get_by_role("searchbox").fill(name)
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page.locator("tbody a.name")).to_have_text(name)
    return page.locator("tbody td")


def points(record, name):
    return {hit.name: hit.points for hit in record.detail.verdict.hits}.get(name)


def test_points_show_as_authored_and_as_set(browser, site):
    with visit(browser, site) as page:
        go(page, "rules")
        expect(cells(page, "QUARTER").nth(1)).to_have_text("0.25")
        expect(page.locator("tbody b")).to_have_text("0.25")
        expect(cells(page, "SILENCED").nth(1)).to_have_text("2")
        expect(page.locator("tbody td").nth(2)).to_have_text("Offset in a rule file")


def test_model_tests_stand_apart_and_ignored_points_are_named(browser, site, busy):
    with visit(browser, site) as page:
        go(page, "rules")
        expect(page.locator(".notice")).to_contain_text("points set for BAYES_99 are ignored")
        expect(page.locator(".notice")).to_contain_text("points.yaml:2")
    with visit(browser, busy) as page:
        go(page, "rules?q=SVM_")
        expect(page.locator(".empty", has_text="No rule matches")).to_be_visible()
        page.get_by_role("radiogroup", name="Kind").get_by_text("Model tests").click()
        row = page.locator("tbody tr").first
        expect(row).to_contain_text("model.svm: false")
        hits = row.locator("[data-label=Hits] a")
        count = min(int(hits.inner_text()), 50)
        hits.click()
        settled(page, "Messages")
        expect(page.locator("tbody tr")).to_have_count(count)


def test_a_rule_is_read_and_changed_after_a_preview(browser, site):
    site.send("Ines Kaur", "A narwhal")
    site.send("Joost Brand", "A narwhal and a walrus")  # spam without this rule too
    with visit(browser, site) as page:
        go(page, "rules/WALRUS", "WALRUS")
        written = (
            "WALRUS:\n  description: Names a walrus\n  points: 8\n  header: {subject: [walrus]}"
        )
        assert page.locator(".source").inner_text() == written
        go(page, "rules")
        cells(page, "NARWHAL").get_by_role("link", name="NARWHAL").click()
        settled(page, "NARWHAL")
        page.get_by_label("Points", exact=True).fill("1.25")
        expect(page.get_by_role("button", name="Apply")).to_have_count(0)
        page.get_by_role("button", name="Preview", exact=True).click()
        expect(page.locator(".card", has_text="Preview: 1.25")).to_contain_text("1 of the 2 mess")
        expect(page.locator(".flips .subject a")).to_have_text("A narwhal")
        previewed = page.locator(".flips td.score").inner_text()
        press(page, "Apply 1.25 points", "NARWHAL now has 1.25 points.")
        after = site.send("Ines Kaur", "A narwhal", copy=1)
        assert (points(after, "NARWHAL"), after.spam) == (1.25, False)
        assert abs(float(previewed.split("→")[1].replace("−", "-")) - after.score) < 0.1
        expect(figure(page, "Authored")).to_have_text("8")

        page.get_by_role("button", name="Preview turning it off").click()
        press(page, "Turn it off", "NARWHAL is off.")
        expect(figure(page, "Now")).to_have_text("Off")
        assert points(site.send("Ines Kaur", "A narwhal", copy=2), "NARWHAL") is None
        undo(page)
        expect(figure(page, "Now")).to_have_text("1.25")

        assert site.reload()
        go(page, "changes")
        expect(page.locator(".records tbody tr")).to_have_text(
            ["NARWHAL1.25 points8 pointsUse the file's"]
        )
        press(page, "Use the file's", "The file counts again.")
        assert points(site.send("Ines Kaur", "A narwhal", copy=3), "NARWHAL") == 8


def test_a_preview_starts_from_the_threshold_and_points_in_force(browser, tmp_path):
    with changes.site(tmp_path) as site, visit(browser, site) as page:
        site.send("Ines Kaur", "A narwhal")
        site.send("Joost Brand", "A narwhal", ("cy@example.net",))  # whose threshold is 20
        go(page, "what-if?threshold=7.5")
        press(page, "Apply 7.5", "The threshold is now 7.5.")
        go(page, "rules/NARWHAL?points=6", "NARWHAL")
        expect(page.locator(".flips .tag")).to_have_text(["Let through"])
        press(page, "Apply 6 points", "NARWHAL now has 6 points.")
        page.get_by_role("button", name="Use the file's").click()
        expect(page.locator(".flips .tag")).to_have_text(["Flagged"])
