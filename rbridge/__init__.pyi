from .checking import check as check
from .checking import to_script as to_script
from .environment import install as install
from .errors import RError as RError
from .errors import RUnavailableError as RUnavailableError
from .report import Report as Report
from .session import status as status
from .tolerances import TOLERANCES as TOLERANCES
