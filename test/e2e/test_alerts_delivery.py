"""Outages, rate limits and kills lose nothing."""

import signal

import pytest

from alert_servers import AUTHOR, ERROR, OWNER, Certificate, MailServer, failing, start_green
from alert_services import KEY, Service, Slack
from harness import SCRIPT_PROJECT, wait_until

AT_ONCE = '[alerts]\ngather = "1ms"\n'
NEVER = '[alerts]\ngather = "1h"\n'


def has_culprit(bot):
    return any(incident["culprit"] for incident in bot.incidents())


def test_outage_keeps_the_order_and_spares_an_author_whose_break_is_fixed(bot, upstream):
    with MailServer(up=False) as mail, Service(up=False) as hook, Slack(up=False) as slack:
        start_green(bot, mail.toml() + hook.toml() + slack.toml())
        upstream.push(failing())
        said = bot.run("run", "--once", status=1).stderr
        assert "Connection refused" in said and KEY not in said
        upstream.push(SCRIPT_PROJECT)
        bot.once()
        for server in mail, hook, slack:
            server.start()
        bot.once()
        bot.once()
        assert [post.json["kind"] for post in hook.posts] == ["culprit", "fixed"]
        assert len(slack.posts) == len(slack.requests) == 2
        assert [(each.recipients, each["X-Trunkwatch-Kind"]) for each in mail.mails] == [
            ([OWNER], "culprit"), ([OWNER], "fixed")]


def test_daemon_retries_by_itself_and_waits_as_it_is_told(bot, upstream):
    with Service() as failed, Service() as limited:
        failed.answers, limited.answers = [(503, {}, "<html>down</html>")], [limited.too_many(7)]
        start_green(bot, failed.toml() + limited.toml() + AT_ONCE)
        bot.start()
        upstream.push(failing())
        wait_until(lambda: failed.posts and limited.posts)
        for service in failed, limited:
            assert service.requests[0].raw == service.requests[1].raw
        assert limited.requests[1].time - limited.requests[0].time >= 6.99


def test_kill_before_the_events_become_messages(bot, upstream):
    with MailServer() as mail:
        start_green(bot, mail.toml() + NEVER)
        upstream.push(failing())
        bot.start()
        wait_until(lambda: has_culprit(bot))
        bot.stop(signal.SIGKILL)
        assert mail.mails == []
        bot.configure(mail.toml() + AT_ONCE)
        bot.start()
        wait_until(lambda: mail.to(AUTHOR) and mail.to(OWNER))
        assert ERROR in mail.to(OWNER)[0]["Subject"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("stage", ["RCPT", "DATA", "QUIT"])
def test_stop_in_the_middle_of_a_delivery(bot, upstream, how, stage):
    with MailServer(up=False) as mail, Service(up=False) as hook:
        start_green(bot, mail.toml(timeout="1h") + hook.toml(timeout="1h"))
        upstream.push(failing())
        bot.once(status=1)
        mail.hang_at, hook.answers = stage, [None]
        mail.start()
        hook.start()
        bot.start()
        wait_until(lambda: mail.hanging.is_set() and hook.requests)
        assert bot.stop(how) == (0 if how == signal.SIGTERM else -how)

        mail.hang_at = None
        bot.run("run", "--once", status=None)
        assert hook.requests[0].raw == hook.requests[1].raw
        for address in OWNER, AUTHOR:
            assert len({each["Message-ID"] for each in mail.to(address)}) == 1
        sent = len(mail.mails)
        bot.run("run", "--once", status=None)
        assert (len(mail.mails), len(hook.requests)) == (sent, 2)


def test_hung_channel_holds_up_neither_builds_nor_other_channels(bot, upstream):
    with Service() as hung, Service() as quick:
        hung.answers = [None]
        start_green(bot, hung.toml(timeout="1h") + quick.toml() + AT_ONCE)
        bot.start()
        upstream.push(failing())
        wait_until(lambda: hung.requests)
        upstream.push(SCRIPT_PROJECT)
        wait_until(lambda: any(post.json["kind"] == "fixed" for post in quick.posts))
        assert len(hung.requests) == 1


def test_silent_servers_time_out(bot, upstream):
    with MailServer() as mail, Service() as hook:
        mail.hang_at, hook.answers = "DATA", [None]
        start_green(bot, mail.toml(timeout="1s") + hook.toml(timeout="1s"))
        upstream.push(failing())
        assert bot.run("run", "--once", status=1).stderr.count("Timeout was reached") == 3


def test_webhook_checks_the_certificate_and_follows_no_redirect(bot, tmp_path):
    certificate = Certificate(tmp_path)
    with Service(tls=certificate.context) as secure, Service() as moved:
        moved.answers = [(307, {"Location": secure.url}, "")]
        start_green(bot, secure.toml() + moved.toml(ca_file=certificate.file))
        checked = bot.run("check", "--send", status=1).stdout
        assert "certificate" in checked and "redirects" in checked and secure.requests == []
        bot.configure(secure.toml(ca_file=certificate.file))
        bot.run("check", "--send")
        assert len(secure.posts) == 1


def test_heartbeat_follows_each_poll(bot):
    with Service() as monitor:
        start_green(bot, f'[alerts]\nheartbeat_url = "{monitor.url}"\n')
        assert [request.method for request in monitor.requests] == ["GET"]
        monitor.answers = [(500, {}, KEY)] * 3
        bot.start()
        wait_until(lambda: len(monitor.requests) > 5)
        assert bot.daemon_log().count("the heartbeat failed: HTTP 500") == 1 and KEY not in bot.daemon_log()
