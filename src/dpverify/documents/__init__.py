"""Checks the maths in a document as its author wrote it."""

from dpverify.documents.checking import DEFAULT_TIMEOUT, check_step, check_steps
from dpverify.documents.document import SUFFIXES, Document, read_document, read_documents
from dpverify.documents.results import Result, summary
from dpverify.documents.steps import Step

__all__ = [
    "DEFAULT_TIMEOUT",
    "SUFFIXES",
    "Document",
    "Result",
    "Step",
    "check_step",
    "check_steps",
    "read_document",
    "read_documents",
    "summary",
]
