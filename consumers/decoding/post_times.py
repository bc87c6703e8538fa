"""The times of records, for a source that orders them before they are decoded."""

from consumers.decoding.options import InputOptions
from consumers.decoding.source_decoder import SourceDecoder
from consumers.decoding.timestamps import TimestampParser
from nplsa.jit.types import Float64Array


class PostTimeReader:
    """It neither raises nor logs: ``BatchDecoder`` reports what is wrong with the records."""

    def __init__(self, options: InputOptions) -> None:
        self._decoder = SourceDecoder(options.fields)
        self._parser = TimestampParser(options.date_order, {}, options.timezone, max_warnings=0)

    def read(self, records: list[bytes]) -> Float64Array:
        """Return the time of each record's first post; NaN if it has no post or no valid time."""
        self._decoder.update_sample(records)
        results, _ = self._decoder.decode(records, sum(map(len, records)))
        posts = (result[0] if type(result) is list else result for result in results)
        return self._parser.parse([getattr(post, "time", None) for post in posts], origin="")
