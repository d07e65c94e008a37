"""A local mock of the CRS sandbox, with responses written for these tests."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PASSWORD = "pässword 1"
PROFILES = {
    "P01": {"score": 790, "fraud": 11},
    "P02": {"score": 815},
    "P05": {"score": 590},
    "P06": {"score": 655, "records": [{"type": "Chapter 7", "status": "Discharged", "filed": "03/09/2021"}]},
    "P07": {"score": 560, "records": [{"type": "Bankruptcy chapter 13", "filed": "2026-02-11"}]},
    "P08": {"score": 690, "records": [{"type": "Civil judgment", "amount": "12300"}, {"type": "Tax lien"}]},
    "P13": {"score": 640, "fraud": 88},
    "P14": {"score": None, "codes": [2301]},
    "P19": {"score": 770},
}


def build_persona(name):
    number = name[1:]
    return {
        "firstName": "Test",
        "lastName": f"Persona{name}",
        "ssn": f"0000000{number}",
        "birthDate": "1980-02-03",
        "addressLine1": "12 Example Road",
        "city": "Albany",
        "state": "NY",
        "postalCode": "02207",
        "email": f"{name}@example.com",
        "phoneNumber": f"55555501{number}",
        "ipAddress": "192.0.2.1",
    }


class MockCrsServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api"
        self.profiles = {name: dict(profile) for name, profile in PROFILES.items()}
        self.logins, self.calls, self.token = 0, [], None
        # Given a path and a persona, returns a status and a body to send instead, or None.
        self.intercept = lambda path, name: None
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def build_response(self, path, body, authorization):
        if path == "/api/users/login":
            self.logins += 1
            if body["password"] != PASSWORD:
                return 401, {"codes": ["CRS113"], "messages": [f"Access Denied for {body['password']}"]}
            self.token = f"token-{self.logins}"
            return 200, {"token": self.token, "expires": 3600}
        self.calls.append((path, body))
        if authorization != f"Bearer {self.token}":
            return 401, {}
        sent = json.dumps(body)
        name = next(
            candidate
            for candidate in self.profiles
            if f"Persona{candidate}" in sent or build_persona(candidate)["phoneNumber"] in sent
        )
        return self.intercept(path, name) or (200, _build_reply(path, name, self.profiles[name]))


def _build_reply(path, name, profile):
    if "credit-report" in path:
        if profile["score"] is None:
            return {"creditFiles": [{"resultStatusType": "NoFileReturnedNoHit"}]}
        score = profile["score"] + 4 * ("equifax" in path)
        return {"errorMessages": [], "scores": [{"scoreValue": f"+{score}"}], "tradelines": [{}, {}]}
    if "identity" in path:
        messages = [{"code": code, "text": "See the code."} for code in profile.get("codes", [])]
        return {"addOnProducts": [{"idManagerVerification": {"messages": messages}}]}
    if "fraud" in path:
        return {"risk": {"score": str(profile.get("fraud", 20))}}
    if "fcrablj" in path:
        return {"result": {"items": profile.get("records", [])}}
    if "criminal" in path:
        offence = {"description": "Speeding", "year": 2019}
        return {"cicCriminal": {"candidates": {"candidate": {"offenses": {"offense": offence}}}}}
    if "eviction" in path:
        return {"response": {"candidate": []}}
    return {"success": True, "data": {"records": [{"firstName": "Test", "lastName": f"Persona{name}"}]}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            status, reply = self.server.build_response(self.path, body, self.headers["Authorization"])
            number = len(self.server.calls)
        self.send_response(status)
        self.send_header("requestid", f"request-{number}")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass
