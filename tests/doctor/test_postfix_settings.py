"""What `init` and `doctor` make of Postfix's settings, as the real postconf reads them."""

import os
import subprocess

import pytest

from spamfilter import config
from spamfilter.doctor import init
from spamfilter.doctor.postfix import checks
from spamfilter.doctor.postfix.lines import PostfixPlan
from spamfilter.doctor.postfix.lines import recipe as shipped
from spamfilter.doctor.postfix.postconf import Postconf
from testkit import needs
from testkit.recipes import recipe

PORT_25 = "smtp inet n - n - - smtpd"
OTHERS = """
submission inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
pickup unix n - n 60 1 pickup
smtp unix - - n - - smtp
lmtp unix - - n - - lmtp
"""
AMAVIS = """
amavis unix - - n - 2 smtp
127.0.0.1:10025 inet n - n - - smtpd -o content_filter= -o receive_override_options=no_milters
"""
FILTER = "content_filter = amavis:[127.0.0.1]:10024\n"
ALIASES = "virtual_alias_maps = inline:{a=b}\n"
POSTSCREEN = "smtp inet n - n - 1 postscreen\nsmtpd pass - - n - - smtpd"
MILTER = "{smtp: {enabled: false}, milter: {listen: '127.0.0.1:11332'}}"
LMTP = "{smtp: {enabled: false}, lmtp: {listen: '127.0.0.1:10024', next_hop: /run/lmtp}}"
RSPAMD = "smtpd_milters = inet:localhost:11332\nnon_smtpd_milters = $smtpd_milters\n"
BY_HAND = (
    f"{PORT_25} -o content_filter=smtp:[127.0.0.1]:10025\n"
    "127.0.0.1:10026 inet n - n - - smtpd -o content_filter="
)


class Site:
    """Settings only: nothing listens, so the usual ports can be named."""

    def __init__(self, folder, main, master):
        self.postconf, self.folder = needs.program("postconf"), folder
        (folder / "table").write_text("# FILTER no:where\n/^/ FILTER amavis:[127.0.0.1]:10024\n")
        (folder / "routes").write_text("example.org smtp:[127.0.0.1]:10026\n")
        (folder / "main.cf").write_text(f"myhostname = mx.example.net\n{main}\n")
        (folder / "master.cf").write_text(f"{master}\n{OTHERS}")
        for name in ("main.cf", "master.cf"):
            os.utime(folder / name, (0, 0))

    def run(self, script):
        head = (
            "postfix() { :; }; postsuper() { :; }\n"
            f'postconf() {{ {self.postconf} "$@" && touch -t 197001020000 "$MAIL_CONFIG"/*.cf; }}\n'
        )
        done = subprocess.run(["sh", "-ec", head + script], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def problems(self, settings):
        (self.folder / "config.yaml").write_text(settings)
        remarks = checks.check(config.load(self.folder / "config.yaml"))
        return "\n".join(remark.text for remark in remarks if remark.level == "problem")


@pytest.fixture
def site(tmp_path):
    return lambda main, master=PORT_25: Site(tmp_path / "postfix", main, master)


def test_the_manual_has_the_shipped_recipes():
    assert recipe("docs/postfix.md", "lmtp") == shipped("lmtp.sh")
    assert recipe("docs/milter.md", "postfix") == shipped("milter.sh")


SITES = {
    "plain": ("", PORT_25, "smtp/inet/content_filter = scan:[127.0.0.1]:10025"),
    "Amavis": (FILTER + ALIASES, PORT_25 + AMAVIS, "10126/inet/content_filter = amavis:"),
    "Amavis by a variable, behind postscreen": (
        "virus = amavis:[127.0.0.1]:10024\n" + ALIASES,
        f"{POSTSCREEN} -o content_filter=$virus{AMAVIS}",
        "smtpd/pass/content_filter = scan:[127.0.0.1]:10125",
    ),
    "Amavis with two cleanups": (
        FILTER + ALIASES,
        f"{PORT_25} -o cleanup_service_name=pre{AMAVIS}"
        "pre unix n - n - 0 cleanup -o virtual_alias_maps=",
        "scanned/unix/virtual_alias_maps =",
    ),
    "Amavis for own users on 10026": (
        "",
        f"{PORT_25}\n465 inet n - n - - smtpd -o content_filter=smtp:[127.0.0.1]:10026",
        "scan:[127.0.0.1]:10125",
    ),
    "a pipe": (
        ALIASES,
        f"{PORT_25} -o content_filter=av\nav unix - n n - - pipe user=nobody argv=/bin/true",
        "10026/inet/mx_override_options = no_address_mappings",
    ),
    "a filter called scan": (
        "content_filter = scan:127.0.0.1:10025",
        f"{PORT_25}\nscan unix - - n - 16 smtp\n"
        "127.0.0.1:10026 inet n - n - - smtpd -o content_filter=",
        "10126/inet/content_filter = scan:127.0.0.1:10025",
    ),
    "a proxy": ("smtpd_proxy_filter = :10025", PORT_25, "10126/inet/smtpd_proxy_filter = :10025"),
    "two addresses": (
        "",
        "192.0.2.1:smtp inet n - n - - smtpd\n[2001:db8::1]:25 inet n - n - - smtpd",
        "[2001:db8::1]:25/inet/content_filter = scan:",
    ),
    "options of its own": (
        "receive_override_options = no_header_body_checks, no_milters",
        PORT_25,
        "smtp/inet/receive_override_options = no_address_mappings,no_header_body_checks,no_milters",
    ),
    "virtual_transport": ("virtual_transport = lmtp:inet:localhost:10025", PORT_25, "]:10125"),
    "transport_maps": ("transport_maps = texthash:$config_directory/routes", PORT_25, "]:10125"),
    "a policy server": (
        "smtpd_data_restrictions = check_policy_service inet:127.0.0.1:10026",
        PORT_25,
        "]:10125",
    ),
    "FILTER": (
        "smtpd_sender_restrictions = check_sender_access regexp:$config_directory/table",
        PORT_25 + AMAVIS,
        "smtp/inet/smtpd_milters = inet:127.0.0.1:11332",
    ),
    "IPv6 only": ("inet_protocols = ipv6", PORT_25, "[::1]:10026/inet/mynetworks = [::1]/128"),
}


@pytest.mark.parametrize(("main", "master", "expected"), SITES.values(), ids=SITES)
def test_init_fits_in_and_the_way_out_restores(site, main, master, expected):
    site = site(main, master)
    before, states = site.run("postconf -P").splitlines(), []
    for _ in range(2):
        plan = PostfixPlan(Postconf(), "after-queue")
        site.run(plan.lines() * 2)
        states.append(site.run("postconf -n; postconf -Px"))
    assert states[0] == states[1] and expected in states[0]
    assert not site.problems(init.settings(plan, [], separate_trainer=False))
    site.run(recipe(f"docs/{'milter' if plan.way == 'milter' else 'postfix'}.md", "way-out"))
    ours = ("scan", "spamfilter/", f"{plan.host}:{plan.back}/")
    after = site.run("postconf -P").splitlines()
    assert [line for line in after if not line.startswith(ours)] == before


def test_init_moves_a_filter_that_was_put_on_the_port_of_another(site):
    site = site(FILTER, PORT_25 + AMAVIS)
    site.run(recipe("docs/postfix.md", "re-injection") + recipe("docs/postfix.md", "after-queue"))
    assert "127.0.0.1:10025/inet" in site.problems("{}")
    plan = PostfixPlan(Postconf(), "after-queue")
    site.run(plan.lines())
    assert Postconf().services["127.0.0.1:10126/inet"].filter == "amavis:[127.0.0.1]:10024"
    assert not site.problems(init.settings(plan, [], separate_trainer=False))
    assert PostfixPlan(Postconf(), "after-queue").lines().count("10126") == plan.lines().count(
        "10126"
    )


def test_a_filter_that_was_chained_by_hand_stays_until_main_cf_names_another(site):
    site = site("")
    site.run(PostfixPlan(Postconf(), "after-queue").lines())
    site.run("postconf -P 127.0.0.1:10026/inet/content_filter=smtp:localhost:10024")
    site.run(PostfixPlan(Postconf(), "after-queue").lines())
    assert Postconf().services["127.0.0.1:10026/inet"].filter == "smtp:localhost:10024"
    site.run("postconf content_filter=smtp:localhost:10044")
    assert "smtp:localhost:10044 is bypassed" in site.problems("{}")
    site.run(PostfixPlan(Postconf(), "after-queue").lines())
    assert not site.problems("{}")


@pytest.mark.parametrize(
    ("had", "kept"),
    [
        (None, "permit_inet_interfaces, "),
        ("", ""),
        ("static:all", ""),
        ("check_address_map static:all, permit_mynetworks", "permit_mynetworks, "),
        ("permit_sasl_authenticated permit_mynetworks,static:all", "permit_mynetworks, "),
        (
            "check_address_map cidr:$config_directory/a",
            "check_address_map cidr:$config_directory/a, ",
        ),
    ],
)
def test_the_lmtp_recipe_has_logins_called_local_and_no_strangers(site, had, kept):
    name = "local_header_rewrite_clients"
    site = site("" if had is None else f"{name} = {had}")
    for _ in range(2):
        site.run(shipped("lmtp.sh"))
        assert site.run(f"postconf -h {name}") == f"{kept}permit_sasl_authenticated\n"


@pytest.mark.parametrize("is_set", [False, True])
def test_a_setting_that_postfix_3_9_warns_of_is_named_only_where_the_site_has_it(site, is_set):
    site = site(
        "smtp_tls_per_site = static:MUST\nlmtp_tls_per_site = static:MUST" * is_set, BY_HAND
    )
    assert ("inherits smtp_tls_per_site" in site.problems("{}")) == is_set
    site.run(shipped("re-injection.sh") + shipped("after-queue.sh") + shipped("lmtp.sh"))
    assert site.run("postconf -P").count("_tls_per_site =") == 2 * is_set


def test_doctors_cure_keeps_a_site_before_the_queue_until_it_takes_the_way_out(site):
    site = site("smtpd_milters = unix:/dkim")
    site.run(PostfixPlan(Postconf(), "before-queue").lines())
    before = site.run("postconf -P")
    site.run(PostfixPlan(Postconf(), "after-queue").lines())  # as `init` without an option
    assert not site.problems("smtp: {before_queue: true}")
    assert site.run("postconf -P") == before
    site.run(recipe("docs/postfix.md", "way-out"))
    assert PostfixPlan(Postconf(), "after-queue").way == "after-queue"


def test_doctor_notes_recipients_that_share_a_copy_until_the_lines_are_run_again(site):
    def notes():
        return [each.text for each in checks.check(config.Config()) if each.level == "note"]

    here = site("")
    lines = PostfixPlan(Postconf(), "after-queue").lines()
    here.run(lines + "postconf scan_destination_recipient_limit=1000")
    (remark,) = notes()
    assert remark.startswith("scan_destination_recipient_limit is not 1")
    assert not here.problems("{}")
    here.run(PostfixPlan(Postconf(), "after-queue").lines())
    assert not notes()


def test_init_leaves_rspamd_its_port(site):
    site = site(RSPAMD)
    for _ in range(2):
        plan = PostfixPlan(Postconf(), "milter")
        site.run(plan.lines())
    milters = Postconf().services["smtp/inet"].milters
    assert milters == ["inet:127.0.0.1:11332", "inet:127.0.0.1:11432"]
    assert not site.problems(init.settings(plan, [], separate_trainer=False))
    site.run("postconf smtpd_milters=unix:/added")
    assert "unix:/added is bypassed" in site.problems(MILTER.replace("11332", "11432"))


FAULTS = {
    "theirs bypassed": (FILTER, BY_HAND, "{}", "amavis:[127.0.0.1]:10024 is bypassed"),
    "ours overridden": (
        "content_filter = smtp:[127.0.0.1]:10025",
        f"{PORT_25} -o content_filter=amavis:[127.0.0.1]:10024\n"
        "127.0.0.1:10026 inet n - n - - smtpd -o content_filter=",
        "{}",
        "this filter is bypassed",
    ),
    "ours behind a proxy": (
        "smtpd_proxy_filter = 127.0.0.1:10024",
        BY_HAND,
        "{}",
        "127.0.0.1:10024, so this filter is bypassed",
    ),
    "ours on postscreen": (
        "",
        POSTSCREEN.replace("postscreen", "postscreen -o content_filter=smtp:[127.0.0.1]:10025"),
        "{}",
        "smtpd/pass",
    ),
    "FILTER": ("header_checks = regexp:$config_directory/table", BY_HAND, "{}", "with FILTER"),
    "aliases twice": (ALIASES, BY_HAND, "{}", "applied 2 times"),
    "aliases never": (
        ALIASES + "receive_override_options = no_address_mappings",
        BY_HAND,
        "{}",
        "applied 0 times",
    ),
    "a milter run twice": ("smtpd_milters = unix:/dkim", BY_HAND, "{}", "unix:/dkim runs twice"),
    "a milter listed twice": (
        "smtpd_milters = inet:localhost:11332 { inet:127.0.0.1:11332, default_action=accept }",
        PORT_25,
        MILTER,
        "listed twice",
    ),
    "Rspamd's port": (RSPAMD, PORT_25, MILTER, "DKIM"),
    "milter and proxy": (RSPAMD, BY_HAND, "milter: {listen: '127.0.0.1:11332'}", "scanned twice"),
    "virtual_transport": ("virtual_transport = lmtp:127.0.0.1:10025", PORT_25, "{}", "virtual_"),
    "LMTP on its own next hop": (
        "virtual_transport = lmtp:inet:127.0.0.1:10024",
        PORT_25,
        LMTP,
        "virtual_transport",
    ),
    "LMTP on Amavis's port": (FILTER, PORT_25 + AMAVIS, LMTP, "content_filter"),
    "the next hop is a transport's": (
        "virtual_transport = lmtp:inet:127.0.0.1:10026",
        PORT_25,
        "{}",
        "virtual_transport",
    ),
    "a public source": ("smtp_bind_address = 192.0.2.1", BY_HAND, "{}", "smtp_bind_address"),
    "one interface": (
        "inet_interfaces = 192.0.2.1\nmynetworks =",
        BY_HAND,
        "{}",
        "inherits inet_interfaces",
    ),
}


@pytest.mark.parametrize(("main", "master", "settings", "words"), FAULTS.values(), ids=FAULTS)
def test_doctor_names(site, main, master, settings, words):
    assert words in site(main, master).problems(settings)


def test_doctor_lets_harmless_settings_be(site):
    main = (
        "inet_interfaces = 192.0.2.1, 127.0.0.1\nmynetworks =\nsmtp_tls_security_level = may\n"
        "smtp_sasl_auth_enable = yes\nsmtpd_helo_required = yes\ndefault_destination_rate_delay = 0"
    )
    assert not site(main, BY_HAND).problems("{}")
    assert Postconf().main
