"""Reads back what a figure says."""


def legend(figure):
    return [text.get_text().replace("\n", " ") for text in figure.axes[-1].get_legend().get_texts()]


def footnote(figure):
    return figure.texts[-1].get_text().replace("\n", " ")
