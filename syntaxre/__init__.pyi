from .errors import InputError as InputError
from .errors import InputWarning as InputWarning
from .text.annotations import Frame as Frame
from .text.annotations import Relation as Relation
from .text.annotations import Span as Span
from .text.document import Document as Document
from .text.pruning import prune as prune

__version__: str
