"""The user's own model, which only `whodunit serve --model` can bring in.

A name in a draft or a saved audit is compared with this one's. It is never imported.
"""

from dataclasses import dataclass
from typing import Any

from whodunit_core import AuditConfig, AuditResult


@dataclass(frozen=True, eq=False)
class ServedModel:
    name: str | None = None
    classifier: Any = None

    def named(self, name: str) -> Any:
        """The classifier, if it goes by this name."""
        return self.classifier if name == self.name else None

    def lacking(self, config: AuditConfig) -> str | None:
        """Why these settings cannot be run here, if they name code that the server lacks."""
        if config.has_own_generator:
            return "your own generator of plans, which runs only from the command or from Python"
        if config.has_own_model and config.model != self.name:
            how = "whodunit serve --model " + config.model
            if ":" not in config.model:
                return "the model that you handed over in Python, which a saved audit does not hold"
            return f"your own model, and so a dashboard that was started with “{how}”"
        return None

    def attached_to(self, result: AuditResult) -> AuditResult:
        """The result, ready for a follow-up that refits."""
        model = self.named(result.config.model)
        return result if model is None or result.own.learner else result.with_model(model)


NO_MODEL = ServedModel()
