"""Slides with a title, sentences, native tables and native charts, in Shoal's design or on the user's template."""

import io
import re
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
)
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Inches, Pt

from shoal.corpora.notes import printable
from shoal.errors import ShoalError
from shoal.report.figures import PALETTE
from shoal.report.pack.charts import SIDES

SERIES_COLOURS = [getattr(MSO_THEME_COLOR, f"ACCENT_{number}") for number in (1, 3, 4, 5, 6)]
BAD_COLOUR = MSO_THEME_COLOR.ACCENT_2
GOOD_COLOUR = MSO_THEME_COLOR.ACCENT_1
BACKGROUND_COLOUR = MSO_THEME_COLOR.BACKGROUND_1
LABEL_POSITIONS = dict(
    zip(SIDES, (getattr(XL_LABEL_POSITION, side) for side in ("RIGHT", "LEFT", "ABOVE", "BELOW")), strict=True)
)
LIGHT_TABLE = "{3B4B98B0-60AC-42C2-AFA5-B58CD77FA1E5}"  # PowerPoint's Light Style 1, Accent 1
TITLE_PLACEHOLDERS = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
FOOTER_PLACEHOLDERS = (PP_PLACEHOLDER.DATE, PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)
SLIDE_WIDTH = Inches(40 / 3)  # Font sizes are given for this width, and scaled for a template of another.
_RUNS_IN_EXCEL = re.compile(r"[={]|<r>|(?:https?|ftps?|file|mailto|internal|external):")


class Box(NamedTuple):
    """A rectangle on a slide."""

    left: int
    top: int
    width: int
    height: int

    def columns(self, share: float) -> tuple["Box", "Box"]:
        """Split into a left box with this share of the width and a right one, with a gap between."""
        cut, gap = int(share * self.width), self.width // 50
        return self._replace(width=cut), self._replace(left=self.left + cut + gap, width=self.width - cut - gap)

    def rows(self, share: float) -> tuple["Box", "Box"]:
        """Split into an upper box with this share of the height and a lower one."""
        cut = int(share * self.height)
        return self._replace(height=cut), self._replace(top=self.top + cut, height=self.height - cut)


class Deck:
    """A presentation that is being written. Text, tables and charts go on the slide that was last started."""

    def __init__(self, template: Path | None, footer: str) -> None:
        self._deck, self._footer = open_template(template) if template else _default_design(), footer
        self._slide: Any = None
        self._layouts = [layout for layout in self._deck.slide_layouts if _title_of(layout) is not None]
        self._scale = (self._deck.slide_width / SLIDE_WIDTH) ** 0.75

    def cover(self, title: str, lines: Sequence[str]) -> None:
        covers = (
            layout
            for layout in self._layouts
            if _title_of(layout).placeholder_format.type == PP_PLACEHOLDER.CENTER_TITLE
        )
        self._slide = self._deck.slides.add_slide(next(covers, self._layouts[0]))
        self._slide.shapes.title.text = printable(title)
        if others := _bodies(self._slide):
            others[0].text = "\n".join(map(printable, lines))
        else:
            self.sentences(self._body(), lines, 20)
        self._drop(others[1:])

    def slide(self, title: str, note: str = "") -> Box:
        """Start a slide, on the layout with the fewest placeholders besides its title. Return the room that is left."""
        self._slide = self._deck.slides.add_slide(min(self._layouts, key=lambda layout: len(_bodies(layout))))
        self._slide.shapes.title.text = printable(title)
        self._drop(_bodies(self._slide))
        body, height = self._body(), self._deck.slide_height
        foot = self._write(Box(body.left, int(0.935 * height), body.width, height // 20), [f"{self._footer} · "], 10)
        foot.paragraphs[0].alignment = PP_ALIGN.RIGHT
        number = f'<a:rPr sz="{self._size(10).centipoints}"/><a:t>{len(self._deck.slides)}</a:t>'
        field = f'<a:fld {nsdecls("a")} id="{{5C2D1A34-7B61-4E0F-9A55-0D8E6F3B2C71}}" type="slidenum">{number}</a:fld>'
        foot.paragraphs[0]._p.append(parse_xml(field))
        if note:
            body, below = body.rows(0.89)
            self._write(below, [note], 12)
        return body

    def sentences(self, box: Box, sentences: Sequence[str], size: float) -> None:
        for paragraph in self._write(box, sentences, size).paragraphs:
            paragraph.space_after = self._size(0.6 * size)

    def table(
        self, box: Box, rows: Sequence[Sequence[str]], widths: Sequence[float], size: float, words: int = 1
    ) -> None:
        """Add a table whose first row has the headings. The first `words` columns align left, and the rest right."""
        height = min(box.height // len(rows), self._size(2.3 * size))
        table = self._slide.shapes.add_table(len(rows), len(widths), *box._replace(height=height * len(rows))).table
        table._tbl.tblPr[0].text = LIGHT_TABLE
        for column, width in zip(table.columns, widths, strict=True):
            column.width = int(box.width * width / sum(widths))
        for row, texts in zip(table.rows, rows, strict=True):
            for index, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                cell.text, cell.vertical_anchor = "\n".join(map(printable, text.split("\n"))), MSO_ANCHOR.MIDDLE
                cell.margin_top = cell.margin_bottom = Pt(1)
                for paragraph in cell.text_frame.paragraphs:
                    paragraph.alignment = PP_ALIGN.LEFT if index < words else PP_ALIGN.RIGHT
                    self._set_size(paragraph, size)
        for cell in table.rows[0].cells:
            for run in (run for paragraph in cell.text_frame.paragraphs for run in paragraph.runs):
                run.font.bold = True

    def bars(
        self, box: Box, names: Sequence[str], series: Mapping[str, Sequence[float | None]], number_format: str
    ) -> None:
        """Add a horizontal bar chart. The first series is in colour, and any other is grey."""
        chart = self._chart(
            box, XL_CHART_TYPE.BAR_CLUSTERED, _by_category(names, series, number_format), len(series) > 1
        )
        chart.category_axis.reverse_order, chart.plots[0].gap_width, chart.plots[0].vary_by_categories = True, 50, False
        chart.value_axis.visible, chart.value_axis.has_major_gridlines, chart.value_axis.minimum_scale = False, False, 0
        for index, plotted in enumerate(chart.series):
            _fill(plotted.format.fill, BACKGROUND_COLOUR if index else GOOD_COLOUR, -0.25 if index else 0)
            plotted.data_labels.show_value, plotted.data_labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
            plotted.data_labels.number_format, plotted.data_labels.number_format_is_linked = number_format, False
            plotted.data_labels.font.size = self._size(10 if index else 12)

    def lines(
        self,
        box: Box,
        names: Sequence[str],
        series: Mapping[str, Sequence[float | None]],
        number_format: str,
        ends: Sequence[float | None] = (0, None),
    ) -> None:
        """Add a line chart. `ends` are the limits of its value axis."""
        chart = self._chart(
            box, XL_CHART_TYPE.LINE_MARKERS, _by_category(names, series, number_format), has_legend=True
        )
        chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = ends
        _style_axis(chart.value_axis, number_format)
        for plotted, colour in zip(chart.series, SERIES_COLOURS, strict=False):
            plotted.smooth, plotted.format.line.width, plotted.format.line.color.theme_color = False, Pt(2.25), colour
            _set_markers(plotted, colour, 5)

    def dots(
        self, box: Box, dots: Sequence[tuple[str, float, float]], sides: Sequence[tuple[int, int]], across: str, up: str
    ) -> None:
        """Add a scatter chart. Each dot has a name, a share and an effect, and is numbered on its side in `sides`."""
        data = XyChartData()
        for name, x, y in dots:
            data.add_series(_not_a_formula(name)).add_data_point(x, y)
        chart = self._chart(box, XL_CHART_TYPE.XY_SCATTER, data, has_legend=False)
        chart.category_axis.minimum_scale, chart.category_axis.tick_label_position = 0, XL_TICK_LABEL_POSITION.LOW
        chart.value_axis.maximum_scale = 0 if all(y < 0 for _, _, y in dots) else None
        for axis, title, number_format in ((chart.category_axis, across, "0%"), (chart.value_axis, up, "0.0")):
            _style_axis(axis, number_format)
            axis.axis_title.text_frame.text = title
            self._set_size(axis.axis_title.text_frame.paragraphs[0], 11)
        for number, (plotted, (_, _, y)) in enumerate(zip(chart.series, dots, strict=True), start=1):
            _set_markers(plotted, BAD_COLOUR if y < 0 else GOOD_COLOUR, 8)
            label = plotted.points[0].data_label
            label.text_frame.text, label.position = str(number), LABEL_POSITIONS[sides[number - 1]]
            self._set_size(label.text_frame.paragraphs[0], 12)

    def save(self, path: Path) -> None:
        saved = io.BytesIO()
        self._deck.save(saved)
        path.write_bytes(_rezipped(saved.getvalue(), _without_timestamps))

    def _body(self) -> Box:
        """The room between the current slide's title and its footer."""
        title, width, height = self._slide.shapes.title, self._deck.slide_width, self._deck.slide_height
        left = min(max(title.left or 0, width // 25), width // 8)
        top = min((title.top or 0) + (title.height or height // 6), height // 3) + height // 80
        return Box(left, top, width - 2 * left, int(0.925 * height) - top)

    def _chart(self, box: Box, kind: XL_CHART_TYPE, data: Any, has_legend: bool) -> Any:
        chart = self._slide.shapes.add_chart(kind, *box, data).chart
        chart.font.size, chart.has_legend, chart.has_title = self._size(12), has_legend, False
        if has_legend:
            chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
        return chart

    def _write(self, box: Box, lines: Sequence[str], size: float) -> Any:
        frame = self._slide.shapes.add_textbox(*box).text_frame
        frame.text, frame.word_wrap = "\n".join(map(printable, lines)), True
        for paragraph in frame.paragraphs:
            self._set_size(paragraph, size)
        return frame

    def _set_size(self, paragraph: Any, size: float) -> None:
        for run in paragraph.runs or [paragraph.add_run()]:
            run.font.size = self._size(size)

    def _size(self, points: float) -> Pt:
        """A font size scaled to the deck's width, to the nearest half point."""
        return Pt(round(2 * points * self._scale) / 2)

    def _drop(self, shapes: Sequence[Any]) -> None:
        for shape in shapes:
            shape.element.getparent().remove(shape.element)


def open_template(path: Path) -> Any:
    """Open a .pptx or .potx file as a presentation with its layouts but none of its slides."""

    def as_presentation(name: str, content: bytes) -> bytes:
        if name == "ppt/presentation.xml":  # Its sections would name slides that are gone.
            return re.sub(
                rb"(?s)<p:ext [^>]*><p14:sectionLst.*?</p:ext>|<p:custShowLst.*?</p:custShowLst>", b"", content
            )
        return content.replace(b"template.main+xml", b"presentation.main+xml") if name[0] == "[" else content

    if not path.is_file():
        raise ShoalError(f"There is no template at {path}.")
    try:
        deck = Presentation(io.BytesIO(_rezipped(path.read_bytes(), as_presentation)))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError):
        raise ShoalError(
            f"{path} cannot be read as a template. Save it from PowerPoint as .pptx or .potx, with no password."
        ) from None
    if all(_title_of(layout) is None for layout in deck.slide_layouts):
        raise ShoalError(f"{path} has no layout with a title. Add one under View, Slide Master in PowerPoint.")
    for slide in list(deck.slides._sldIdLst):
        deck.part.drop_rel(slide.rId)
        deck.slides._sldIdLst.remove(slide)
    return deck


def _default_design() -> Any:
    """python-pptx's blank deck, made wide, in the page's colours, with its titles at the left."""

    def restyled(name: str, content: bytes) -> bytes:
        for number, colour in enumerate(PALETTE[:6], start=1) if name.startswith("ppt/theme/") else ():
            content = re.sub(
                rb'(<a:accent%d>\s*<a:srgbClr val=")\w+' % number, rb"\g<1>" + colour[1:].encode(), content
            )
        if name == "ppt/slideMasters/slideMaster1.xml":
            content = re.sub(
                rb'(?s)(<p:titleStyle>.*?)algn="ctr"(.*?)sz="4400"(.*?)"tx1"',
                rb'\1algn="l"\2sz="2800"\3"accent1"',
                content,
                count=1,
            )
        return content

    blank = io.BytesIO()
    Presentation().save(blank)
    deck = Presentation(io.BytesIO(_rezipped(blank.getvalue(), restyled)))
    deck.slide_width = SLIDE_WIDTH
    deck.core_properties.author = deck.core_properties.last_modified_by = deck.core_properties.comments = ""
    cover = deck.slide_layouts[0]
    places = [(_title_of(deck.slide_master), 0.3, 0.8), (_title_of(cover), 2.2, 1.2), (_bodies(cover)[0], 3.4, 2)]
    for shape, top, height in places:
        shape.left, shape.top, shape.width, shape.height = (
            Inches(0.6),
            Inches(top),
            SLIDE_WIDTH - Inches(1.2),
            Inches(height),
        )
    _bodies(cover)[0].element.xpath(".//a:lvl1pPr")[0].set("algn", "l")
    _bodies(cover)[0].element.xpath(".//a:lvl1pPr/a:defRPr")[0].set("sz", "2000")
    return deck


def _title_of(layout: Any) -> Any:
    return next((shape for shape in layout.placeholders if shape.placeholder_format.type in TITLE_PLACEHOLDERS), None)


def _bodies(layout: Any) -> list[Any]:
    """The placeholders of a layout or slide, other than its title and footer."""
    return [
        shape
        for shape in layout.placeholders
        if shape.placeholder_format.type not in (*TITLE_PLACEHOLDERS, *FOOTER_PLACEHOLDERS)
    ]


def _by_category(names: Sequence[str], series: Mapping[str, Sequence[float | None]], number_format: str) -> Any:
    data = CategoryChartData(number_format=number_format)
    data.categories = list(map(_not_a_formula, names))
    for name, values in series.items():
        data.add_series(_not_a_formula(name), values)
    return data


def _not_a_formula(name: str) -> str:
    """Put an invisible character before a name that the chart's embedded workbook would take for a formula or link."""
    name = printable(name)
    return f"\u2060{name}" if _RUNS_IN_EXCEL.match(name) else name


def _fill(fill: Any, colour: MSO_THEME_COLOR, brightness: float = 0) -> None:
    fill.solid()
    fill.fore_color.theme_color, fill.fore_color.brightness = colour, brightness


def _set_markers(series: Any, colour: MSO_THEME_COLOR, size: int) -> None:
    series.marker.style, series.marker.size = XL_MARKER_STYLE.CIRCLE, size
    _fill(series.marker.format.fill, colour)
    series.marker.format.line.fill.background()


def _style_axis(axis: Any, number_format: str) -> None:
    axis.tick_labels.number_format, axis.tick_labels.number_format_is_linked = number_format, False
    _fill(axis.major_gridlines.format.line.fill, BACKGROUND_COLOUR, -0.12)


def _without_timestamps(name: str, content: bytes) -> bytes:
    """Pin the dates in the deck and in each chart's workbook, so that the same results give the same file."""
    if name.endswith(".xlsx"):
        return _rezipped(content, _without_timestamps)
    return re.sub(rb'(?<=W3CDTF">)[^<]+', b"2000-01-01T00:00:00Z", content) if name == "docProps/core.xml" else content


def _rezipped(archive: bytes, change: Callable[[str, bytes], bytes]) -> bytes:
    """A copy of a zip archive, with each member passed through `change`."""
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), change(name, old.read(name)), zipfile.ZIP_DEFLATED)
    return out.getvalue()
