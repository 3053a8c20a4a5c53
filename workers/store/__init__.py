"""The only code that speaks to Redis, which holds the truth about every user, record and job."""

from workers.store.connection import Connection
from workers.store.endings import Endings
from workers.store.jobs import Jobs
from workers.store.operations import Operations
from workers.store.queue import Queue
from workers.store.records import Records
from workers.store.users import Users


class Store:
    def __init__(self, connection: Connection) -> None:
        self.users = Users(connection)
        self.records = Records(connection)
        self.jobs = Jobs(connection, self.records)
        self.queue = Queue(connection)
        self.operations = Operations(connection, self.users, self.queue)
        self.endings = Endings(connection)

    @classmethod
    def at(cls, redis_url: str) -> "Store":
        return cls(Connection.to(redis_url))
