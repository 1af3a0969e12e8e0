from educe.names import all_folded, arguments_counted, did_you_mean, fold, fold_heading, listed, nearest

__all__ = ["all_folded", "arguments_counted", "did_you_mean", "fold", "fold_heading", "listed", "nearest"]
