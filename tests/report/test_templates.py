"""An analyst's own templates, style and sections."""

import openpyxl
import pypdf
import pytest

import quasireport as qr


@pytest.fixture
def styled(review, steam_contest, tmp_path):
    def make(files, **options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return review(steam_contest, quick=True, templates=tmp_path, **{"sections": "data", **options})

    return make


def test_sections_are_written_in_the_order_given(review, steam_contest):
    page = review(steam_contest, quick=True, sections=["data", "comparison"]).html()
    assert page.index('<section id="data"') < page.index('<section id="comparison"')
    assert page.count("<section") == 2


def test_the_style_sheet_is_replaced_or_added_to(styled):
    added = styled({"custom.css": "h1 > a { color: teal }"}).html()
    assert "h1 > a { color: teal }" in added and "--accent" in added
    assert "--accent" not in styled({"style.css": "p { margin: 0 }"}).html()


def test_a_section_can_extend_the_built_in_one_in_every_format(styled, words, tmp_path):
    section = '{{ m.paragraph("Metered <daily>, #" ~ contest.models) }}{% include "built-in/sections/data.j2" %}'
    report = styled({"sections/data.j2": section})
    cells = openpyxl.load_workbook(report.save(tmp_path / "a.xlsx")).worksheets[0].values
    pdf = pypdf.PdfReader(report.save(tmp_path / "a.pdf")).pages[0].extract_text()
    for text in (words(report), pdf, str([*cells])):
        assert "Metered <daily>, #81" in text and "Rows used" in text


def test_a_new_section_and_new_words(styled, words):
    files = {"sections/site_notes.j2": "{{ m.paragraph(t('site.text')) }}", "locales/en.toml": "site.text = 'Ours.'"}
    assert "Site notes Ours." in words(styled(files, sections="site_notes"))


@pytest.mark.parametrize(
    ("files", "output", "message"),
    [
        ({"sections/data.j2": "\n{% if %}"}, "a.html", r"sections/data\.j2, line 2"),
        ({"sections/data.j2": "{{ data.colums }}"}, "a.xlsx", "colums"),
        ({"locales/en.toml": "section.data = "}, "a.html", "not valid TOML"),
        ({"locales/en.toml": "data.rows_read = '{rows}'"}, "a.html", "placeholder"),
        ({"locales/en.toml": "data.rows_read = 'Rows {'"}, "a.html", "data.rows_read"),
        ({"locales/en.toml": "data.rows_read = 5"}, "a.html", "data.rows_read"),
        ({"sections/data.j2": "{{ m.table('words') }}"}, "a.docx", "m.table takes a table"),
        ({"custom.typ": "#set txet(red)"}, "a.pdf", "txet"),
    ],
)
def test_a_broken_template_is_named_and_nothing_is_written(styled, tmp_path, files, output, message):
    with pytest.raises(qr.InputError, match=message):
        styled(files).save(tmp_path / output)
    assert not (tmp_path / output).exists()


def test_a_section_is_run_once_for_all_formats(styled, tmp_path):
    report = styled({"sections/data.j2": "{{ m.paragraph('Before') }}"})
    report.html()
    (tmp_path / "sections" / "data.j2").write_text("{{ m.paragraph('After') }}")
    assert "Before" in pypdf.PdfReader(report.save(tmp_path / "a.pdf")).pages[0].extract_text()


def test_a_sections_own_markup_passes_through_and_its_values_stay_text(styled):
    section = (
        "<aside>{{ options.title }}</aside>{% set said %}{{ contest.models }} <rows>{% endset %}{{ m.paragraph(said) }}"
    )
    page = styled({"sections/data.j2": section}, title="<b>").html()
    assert "<aside>&lt;b&gt;</aside>" in page and "<p>81 &lt;rows&gt;</p>" in page


def test_a_section_can_link_and_give_a_verdict(styled, words):
    section = "{{ m.banner(('good', 'Fit for use.', see('section:data'))) }}"
    assert "Fit for use. See Appendix A." in words(styled({"sections/own.j2": section}, sections="own,data"))


def test_one_macro_can_be_replaced_alone(styled):
    page = styled({"macros/html.j2": "{% macro table(table) %}<hr title='{{ table.key }}'>{% endmacro %}"}).html()
    assert "<hr title='description'>" in page and "<table" not in page and '<dl class="facts">' in page


def test_the_frame_can_be_replaced(styled):
    frame = "{{ document.title }}{% for section in document.sections %}{{ write(section.blocks) }}{% endfor %}"
    page = styled({"document.html.j2": frame}, title="Ours").html()
    assert page.startswith("Ours") and "<figcaption>Table 1." in page


@pytest.mark.parametrize(
    "call",
    [
        "model.slopes.to_csv(TARGET)",
        "options.templates.joinpath('made').touch()",
        "model.result.save(TARGET)",
        "[TARGET].sort(key=model.coefficients.to_csv)",
        "[TARGET].sort(key=model.coefficients['p'].values.tofile)",
        "[TARGET].sort(key=(model.coefficients.items()|first)[1].to_json)",
        "[TARGET]|map(attribute='x')|list and model.sample.table.frame.T.to_csv(TARGET)",
        "['@np.savetxt'].sort(key=model.coefficients.eval)",
        "[TARGET].sort(key=(model.slopes|attr('to_pickle')))",
        "[TARGET].sort(key=decision.figure.plots[0].new_figure().savefig)",
        "model.sample.table.find(TARGET)",
        "t.__init__.__globals__['__builtins__']['open'](TARGET, 'w')",
    ],
)
def test_a_template_cannot_write_a_file(styled, tmp_path, call):
    section = "{{ m.paragraph(CALL) }}".replace("CALL", call.replace("TARGET", repr(str(tmp_path / "made"))))
    with pytest.raises(qr.InputError, match=r"SecurityError|UndefinedError"):
        styled({"sections/data.j2": section}).html()
    assert not (tmp_path / "made").exists()


def test_a_template_can_read_the_models_tables(styled, words):
    section = "{% for name, row in model.slopes.iterrows() %}{{ m.paragraph(name.upper()) }}{% endfor %}"
    assert "TEMPERATURE" in words(styled({"sections/data.j2": section}))


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("model.slopes.loc['temperature', 'transform'] == model.transforms.temperature", "True"),
        ("contest.front.round(3).r2.iloc[0]", "0.85"),
        ("(contest.front.sort_values('r2').tail(1).itertuples()|first).r2|round(3)", "0.898"),
        ("contest.choose(max_nonlinearity=0.1).r2|round(3)", "0.873"),
        ("model.sample.data['steam']|length", "25"),
        ("contest.linear.result.rsquared|round(3)", "0.85"),
    ],
)
def test_a_template_reads_results_under_their_python_names(styled, expression, shown):
    assert f"<p>{shown}</p>" in styled({"sections/data.j2": f"{{{{ m.paragraph(({expression})|string) }}}}"}).html()


def test_a_macro_gets_plain_data_too(styled, tmp_path):
    save = f"[{str(tmp_path / 'made.png')!r}].sort(key=figure.plots[0].new_figure().savefig)"
    with pytest.raises(qr.InputError, match="SecurityError"):
        styled(
            {"macros/html.j2": f"{{% macro figure(figure) %}}{{{{ {save} }}}}{{% endmacro %}}"}, sections="decision"
        ).html()
    assert not (tmp_path / "made.png").exists()


def test_plain_data_give_the_same_document(review, steam_contest, tmp_path):
    def body(**options):
        return review(steam_contest, quick=True, **options).html().split('<section id="reproduction"')[0]

    assert body(templates=tmp_path) == body()


@pytest.mark.parametrize("output", ["a.html", "a.pdf", "a.xlsx", "a.docx"])
def test_every_built_in_section_works_beside_an_analysts_folder(review, steam_contest, tmp_path, output):
    assert review(steam_contest, templates=tmp_path).save(tmp_path / output).stat().st_size > 5_000
