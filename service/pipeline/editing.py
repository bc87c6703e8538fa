"""Applies a topic edit to a checkpoint while no loop is running."""

from nplsa.errors import NplsaError
from nplsa.model.recording import TrackedModel
from nplsa.tracking.edits import TopicEdit
from state.base import Store, StoreError
from state.checkpoint import Checkpoint, load_checkpoint
from state.lease import Lease


def edit_checkpoint(checkpoint: Checkpoint, edit: TopicEdit) -> tuple[Checkpoint, int]:
    """Return the edited checkpoint, and the id of the resulting topic."""
    model = TrackedModel(checkpoint.state)
    topic_id = model.apply_edit(edit)
    return Checkpoint(model.state, checkpoint.progress), topic_id


def edit_store(store: Store, edit: TopicEdit) -> tuple[Checkpoint, int]:
    """Edit and save the latest checkpoint of a store that no service is writing."""
    if not (lease := Lease.try_acquire(store)):
        raise StoreError(
            f"{store.name} is in use by {store.get_owner()}; edit through that service with --url"
        )
    with lease:
        if not (checkpoint := load_checkpoint(store, lease.token)):
            raise NplsaError(f"{store.name} holds no checkpoint")
        checkpoint, topic_id = edit_checkpoint(checkpoint, edit)
        store.save(lease.token, checkpoint.encode())
    return checkpoint, topic_id
