"""Each alert rule, run by promtool on a healthy course of events and on a faulty one."""

import re
import subprocess

import pytest
import yaml

from testkit import needs
from testkit.recipes import ROOT

ALERTS = ROOT / "docs/monitoring/alerts.yaml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}

BLIP, LASTING = "0x58 1 1", "0x19 1x40"
UNSCANNED = 'spamfilter_messages_total{verdict="unscanned"}'
UNREAD = 'spamfilter_attachments_total{result="crash"}'
CORRECTIONS = 'spamfilter_corrections_total{label="ham"}'
# The alert, a series, its 61 values when all is well and when not, and the alert's labels.
CASES = [
    ("Down", 'up{job="spamfilter"}', "1x58 0 0", "1x50 0x9", {"job": "spamfilter"}),
    ("Down", "spamfilter_ready", "1x60", "1x50 0x9", {}),
    ("ClusterUnreachable", "spamfilter_cluster_reachable", "1x58 0 0", "1x19 0x40", {}),
    ("NextHopDown", "spamfilter_next_hop_down", BLIP, LASTING, {}),
    ("LoginStopped", "spamfilter_outgoing_stopped_logins", "0x60", BLIP, {}),
    ("OutgoingUncounted", "spamfilter_outgoing_uncounted_total", "0x9 1x50", "0x49 1x10", {}),
    ("AttachmentsUnread", UNREAD, "0x49 10x10", "0x49 20x10", {}),
    ("ClamdDown", "spamfilter_clamd_down", BLIP, LASTING, {}),
    (
        "VirusCheckFailing",
        'spamfilter_virus_scans_total{result="failed"}',
        "0x49 1x10",
        "0+1x60",
        {},
    ),
    ("MailboxDisagrees", "spamfilter_disagreeing_mailboxes", BLIP, LASTING, {}),
    ("UnscannedMail", UNSCANNED, "0x9 1x50", "0x49 1x10", {}),
    ("UnscannedMail", UNSCANNED, "7x49 0x10", "7x39 0x9 1x10", {}),  # a restart
    ("TrainerStalled", "spamfilter_trainer_stalled", BLIP, LASTING, {}),
    ("TrainerStalled", "spamfilter_trainer_failing", BLIP, LASTING, {}),
    ("DnsListSuspended", 'spamfilter_dns_list_suspended{list="x"}', BLIP, LASTING, {"list": "x"}),
    ("CorrectionsRising", CORRECTIONS, "0+3x60", "0+1x54 60+6x5", {"label": "ham"}),
    ("CorrectionsRising", CORRECTIONS, "0x57 2x2", "0x57 9x2", {"label": "ham"}),  # a quiet site
    *(
        ("Degraded", gauge, BLIP, LASTING, {})
        for gauge in re.findall(r"spamfilter_\w+", RULES["SpamfilterDegraded"]["expr"])
    ),
    (
        "ProcessesDying",
        'spamfilter_process_restarts_total{role="worker"}',
        "0x49 1x10",
        "0x49 1+1x10",
        {"role": "worker"},
    ),
]


def test_every_alert_has_a_case():
    assert {f"Spamfilter{case[0]}" for case in CASES} == set(RULES)


@pytest.mark.parametrize(("name", "series", "healthy", "faulty", "labels"), CASES)
def test_it_fires_for_the_fault_alone(tmp_path, name, series, healthy, faulty, labels):
    rule = RULES[f"Spamfilter{name}"]
    minutes = 240 if name == "CorrectionsRising" else 1
    summary = re.sub(
        r"{{ \$labels\.(\w+) }}", lambda match: labels[match[1]], rule["annotations"]["summary"]
    )
    firing = {"exp_labels": rule["labels"] | labels, "exp_annotations": {"summary": summary}}
    tests = [
        {
            "interval": f"{minutes}m",
            "input_series": [{"series": series, "values": values}],
            "alert_rule_test": [
                {"eval_time": f"{60 * minutes}m", "alertname": rule["alert"], "exp_alerts": alerts}
            ],
        }
        for values, alerts in ((healthy, []), (faulty, [firing]))
    ]
    plan = {"rule_files": [str(ALERTS)], "evaluation_interval": f"{minutes}m", "tests": tests}
    (tmp_path / "test.yaml").write_text(yaml.safe_dump(plan))
    done = subprocess.run(
        [needs.program("promtool"), "test", "rules", tmp_path / "test.yaml"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
