"""The far ends of outputs, on loopback."""

import base64
import email
import email.policy
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import trustme
from aiosmtpd.controller import Controller
from standardwebhooks import Webhook

from scripts.stack import free_port

SECRET = "whsec_" + base64.b64encode(b"a signing secret for tests only!").decode()


def new_certificates(folder):
    """An authority, and a server's TLS context that it vouches for."""
    authority, ca_file = trustme.CA(), folder / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    server = authority.issue_cert("127.0.0.1")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    server.configure_cert(context)
    return SimpleNamespace(authority=authority, ca_file=ca_file, server=server, context=context)


class WebhookServer:
    """Keeps the events whose signature the Standard Webhooks library accepts. Down until it is started."""

    def __init__(self, tls=None, secret=SECRET):
        self.port, self._tls, self._secret = free_port(), tls, secret
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}/hook/private-token"
        self.events, self.headers, self.paths, self.status, self._server = [], [], [], 200, None

    def read(self, body, headers):
        return Webhook(self._secret).verify(body, headers), self.status

    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                event, status = receiver.read(body, dict(self.headers))
                if status < 300:
                    receiver.paths.append(self.path)
                    receiver.headers.append(self.headers)
                    receiver.events.append(event)
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


class ChatServer(WebhookServer):
    """Answers as the webhooks of Slack and of Teams' Workflows are documented to."""

    SLACK = "/services/T0000/B0000/privateToken"
    TEAMS = (
        "/powerautomate/automations/direct/workflows/643e69f8/triggers/manual/paths/invoke"
        "?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=privateToken"
    )

    def read(self, body, headers):
        message = json.loads(body)
        if self.status != 200:
            return message, self.status
        return message, 200 if message.get("text") else 202 if message.get("type") == "message" else 400


class MailServer:
    def __init__(self, **options):
        self.port, self.letters, self.recipients = free_port(), [], []
        self.refusal = None
        """What it answers to the text of a mail, in place of taking it."""
        self.answers = {}
        """What it answers to a recipient, in place of taking the address."""
        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=30, **options)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.answers:
            envelope.rcpt_tos.append(address)
        return self.answers.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.refusal:
            return self.refusal
        self.recipients.append(envelope.rcpt_tos)
        self.letters.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()
