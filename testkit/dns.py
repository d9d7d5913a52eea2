"""A DNS server on loopback, over UDP and TCP, that can also be slow, silent, refusing or lying.

with DnsServer() as server:
    server.add("example.org", "TXT", "v=spf1 ip4:192.0.2.1 -all")
    settings = DnsSettings(resolvers=(Address(server.address),))
"""

import asyncio
import socket
import threading

import dns.exception
import dns.flags
import dns.message
import dns.name
import dns.rcode
import dns.rdata
import dns.rdatatype
import dns.rrset
from dns.rdtypes.ANY.TXT import TXT

SILENT, REFUSED, SERVFAIL = "silent", dns.rcode.REFUSED, dns.rcode.SERVFAIL


def _plain(name):
    return name.lower().removesuffix(".")


def _rdata(kind, value):
    if kind == "TXT":
        data = value.encode("latin-1")
        return TXT("IN", "TXT", [data[at : at + 255] for at in range(0, len(data) or 1, 255)])
    if kind in ("MX", "PTR", "CNAME"):
        preference, host = (10, value) if isinstance(value, str) else value
        name = dns.name.from_text(host or ".").to_text()
        value = f"{preference} {name}" if kind == "MX" else name
    return dns.rdata.from_text("IN", kind, value)


class DnsServer:
    def __init__(self):
        self.records = {}  # name -> kind -> records
        self.trouble = {}  # name, or "*" -> SILENT, REFUSED or SERVFAIL, where it has no record
        self.invented = None  # an address to give for every name that does not exist
        self.delay = 0
        self.ttl = 300  # also that of the SOA which comes with an empty answer
        self.questions = []  # (name, kind), in order of arrival

    def add(self, name, kind, *values):
        kinds = self.records.setdefault(_plain(name), {})
        kinds.setdefault(kind, []).extend(_rdata(kind, value) for value in values)

    def clear(self):
        DnsServer.__init__(self)

    def __enter__(self):
        udp, tcp = self._bind()
        self.address = f"127.0.0.1:{udp.getsockname()[1]}"
        # All in a thread, since a browser's tests have an event loop running in this one.
        self._loop, self._ended = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(udp, tcp), daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._ended.set)
        self._thread.join()

    def _run(self, udp, tcp):
        with udp, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            self._loop.add_reader(udp, self._serve_datagram, udp)
            server = runner.run(asyncio.start_server(self._serve_stream, sock=tcp))
            runner.run(self._ended.wait())
            server.close()

    @staticmethod
    def _bind():
        while True:
            udp = socket.socket(type=socket.SOCK_DGRAM)
            udp.bind(("127.0.0.1", 0))
            try:
                return udp, socket.create_server(udp.getsockname())
            except OSError:  # the TCP port of that number is taken
                udp.close()

    def _serve_datagram(self, udp):
        data, peer = udp.recvfrom(4096)
        if reply := self._reply(data, datagram=True):
            self._loop.call_later(self.delay, udp.sendto, reply, peer)

    async def _serve_stream(self, reader, writer):
        try:
            while True:
                data = await reader.readexactly(int.from_bytes(await reader.readexactly(2)))
                if reply := self._reply(data, datagram=False):
                    writer.write(len(reply).to_bytes(2) + reply)
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            writer.close()

    def _reply(self, data, datagram):
        query = dns.message.from_wire(data)
        reply = dns.message.make_response(query, recursion_available=True)
        question = query.question[0]
        kind = dns.rdatatype.to_text(question.rdtype)
        self.questions.append((self._text(question.name), kind))
        code = self._resolve(question.name, kind, reply.answer)
        if code == SILENT:
            return None
        reply.set_rcode(code)
        if code in (dns.rcode.NOERROR, dns.rcode.NXDOMAIN) and not reply.answer:
            soa = _rdata("SOA", f"ns.invalid. admin.invalid. 1 3600 600 86400 {self.ttl}")
            reply.authority.append(dns.rrset.from_rdata(dns.name.root, self.ttl, soa))
        try:
            return reply.to_wire(max_size=max(query.payload, 512) if datagram else 65535)
        except dns.exception.TooBig:
            reply.answer.clear()
            reply.flags |= dns.flags.TC
            return reply.to_wire()

    @staticmethod
    def _text(name):
        return _plain(b".".join(name.labels).decode("latin-1"))

    def _resolve(self, name, kind, answer):
        for _ in range(8):
            kinds = self.records.get(self._text(name), {})
            if not (found := kinds.get(kind) or kinds.get("CNAME")):
                break
            answer.append(dns.rrset.from_rdata_list(name, self.ttl, found))
            if kinds.get(kind):
                return dns.rcode.NOERROR
            name = found[0].target
        else:
            return SERVFAIL  # a loop of aliases
        if trouble := self.trouble.get(self._text(name), self.trouble.get("*")):
            return trouble
        if self.invented and kind == "A" and not kinds:
            answer.append(dns.rrset.from_rdata(name, self.ttl, _rdata("A", self.invented)))
        return dns.rcode.NOERROR if kinds or self.invented else dns.rcode.NXDOMAIN
