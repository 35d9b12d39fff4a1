"""Debian's slapd in a temporary folder, on the loopback interface."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support.postgres import free_port
from tests.support.programs import wait_until

PEOPLE = "ou=people,dc=example,dc=com"


def group_dn(name: str) -> str:
    return f"cn={name},dc=example,dc=com"


def entries(users: list[str], groups: dict[str, list[str]]) -> str:
    """Each user's password is the user's name and -secret. The group unix lists names, and the others DNs."""
    parts = [
        "dn: dc=example,dc=com\nobjectClass: dcObject\nobjectClass: organization\no: Example\ndc: example",
        f"dn: {PEOPLE}\nobjectClass: organizationalUnit\nou: people",
    ]
    for user in users:
        parts.append(
            f"dn: uid={user},{PEOPLE}\nobjectClass: inetOrgPerson\nuid: {user.partition(',')[0]}\ncn: x\nsn: x\n"
            f"userPassword: {user}-secret"
        )
    for name, members in groups.items():
        if name == "unix":
            lines = ["objectClass: posixGroup", "gidNumber: 1", *(f"memberUid: {user}" for user in members)]
        else:
            lines = ["objectClass: groupOfNames", *(f"member: uid={user},{PEOPLE}" for user in members)]
        parts.append("\n".join([f"dn: {group_dn(name)}", f"cn: {name}", *lines]))
    return "\n\n".join(parts) + "\n"


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def slapd(folder: Path, ldif: str, *, port: int = 0, scheme: str = "ldap", settings: str = "") -> Iterator[int]:
    """Gives its port. Like Active Directory, it takes an empty password for a login as nobody."""
    (folder / "data").mkdir(parents=True)
    schemas = "".join(
        f"include /etc/ldap/schema/{name}.schema\n" for name in ("core", "cosine", "inetorgperson", "nis")
    )
    configuration = folder / "slapd.conf"
    configuration.write_text(
        f"{schemas}modulepath /usr/lib/ldap\nmoduleload back_mdb\nallow bind_anon_dn\n{settings}\n"
        f'database mdb\nsuffix "dc=example,dc=com"\ndirectory {folder / "data"}\ndbnosync\n'
    )
    subprocess.run(["/usr/sbin/slapadd", "-f", configuration], input=ldif, text=True, check=True)
    port = port or free_port()
    command = ["/usr/sbin/slapd", "-d", "0", "-f", configuration, "-h", f"{scheme}://127.0.0.1:{port}/"]
    with subprocess.Popen(command) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port), "slapd has started")
            assert server.poll() is None
            yield port
        finally:
            server.kill()
