"""CONE: Hou et al., "An Efficient COarse-to-fiNE Alignment Framework", Ego4D NLQ challenge 2022."""
