"""Making, checking, protecting and upgrading a study, and the stages that DVC runs in it."""
