from . import etl as etl
from . import exchange as exchange
from . import explain as explain
from . import learn as learn
from . import patterns as patterns
from . import reports as reports
from .errors import InputError as InputError
from .errors import TeamdbError as TeamdbError
from .store.backups import backup as backup
from .store.backups import restore as restore
from .store.connection import connect as connect
from .store.database import Database as Database
from .store.purging import purge as purge
from .store.reading.catalog import studies as studies
from .store.removal import remove as remove
from .system.workers import cluster as cluster

__version__: str
