//! Files in, tables out. A table is shown as its schema and then its rows, as SQL literals.

use crate::*;
use proptest::prelude::*;
use serde_json::json;
use std::io::Write;
use std::rc::Rc;
use tabquery_columns::job::{Job, native_stopwatch};
use tabquery_columns::{Batch, Field, Result, Type, Value, Vector};
use tabquery_functions::{Zone, text};

struct Table {
    fields: Vec<Field>,
    rows: Vec<Vec<Value>>,
    report: Report,
}

fn read(file: impl Into<Vec<u8>>, options: serde_json::Value, schema: Option<&[Field]>) -> Result<Table> {
    let source: Rc<dyn Source> = Rc::new(file.into());
    let options: ReadOptions = serde_json::from_value(options).unwrap();
    let want =
        |field: &Field| Wanted { name: field.name.clone(), ty: field.ty.clone(), is_required: field.name == "key" };
    let wanted: Option<Vec<Wanted>> = schema.map(|fields| fields.iter().map(want).collect());
    let job = Job::new(native_stopwatch(), |task| async move {
        let selection = Selection { wanted: wanted.as_deref(), ..Selection::default() };
        let mut reader = Reader::open(source, &options, selection, &task).await?;
        let (mut fields, mut rows) = (Vec::new(), Vec::new());
        while let Some(event) = reader.next().await? {
            match event {
                Event::Start(started) => (fields, rows) = (started, Vec::new()),
                Event::Rows(batch) => {
                    rows.extend(
                        (0..batch.rows)
                            .map(|row| batch.columns.iter().map(|column| column.value(row)).collect::<Vec<_>>()),
                    );
                }
            }
        }
        Ok(Table { fields, rows, report: reader.report })
    });
    job.finish(|_| unreachable!())
}

fn show(outcome: Result<Table>) -> String {
    let table = match outcome {
        Ok(table) => table,
        Err(error) => return error.to_string(),
    };
    let row = |row: &Vec<Value>| {
        table
            .fields
            .iter()
            .zip(row)
            .map(|(field, value)| text::literal(&field.ty, value))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let schema = table.fields.iter().map(Field::to_string).collect::<Vec<_>>().join(", ");
    [schema].into_iter().chain(table.rows.iter().map(row)).collect::<Vec<_>>().join(" | ")
}

fn detect(file: impl Into<Vec<u8>>) -> String {
    show(read(file, json!({}), None))
}

fn fields(columns: &[(&str, Type)]) -> Vec<Field> {
    columns.iter().map(|(name, ty)| Field::new(*name, ty.clone())).collect()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn untidy_files_give_the_table_of_their_clean_twin() {
    let clean = "name,total,day\nAnn,1234.5,2024-01-31\nBo,2,2024-02-01\n";
    let table =
        r#"name STRING, total FLOAT64, day DATE | "Ann", 1234.5, DATE "2024-01-31" | "Bo", 2.0, DATE "2024-02-01""#;
    let twins = [
        clean.into(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.trim_end().into(),
        clean.replace(',', "\t"),
        clean.replace(',', ", "),
        clean.replace(',', "|").replace('\n', "|\n"),
        clean.replace(',', ";").replace("1234.5", "1.234,5"),
        clean.replace("1234.5", "\"1,234.50\""),
        clean.replace('\n', "\n\n,,\n"),
        format!("Sales report\nMade on Monday\n\n{clean}"),
        format!("Sales report,,\n,,\n{clean}"),
        format!("sep=,\n{clean}"),
        format!(",,When\n{clean}"),
        clean.replace("2024-01-31", "31/01/2024").replace("2024-02-01", "01/02/2024"),
        clean.replace("2024-01-31", "1/31/24").replace("2024-02-01", "2/1/24"),
        clean.replace("2024-01-31", "31.01.2024").replace("2024-02-01", "2024/2/1"),
        clean.replace("2024-01-31", "\"Jan 31, 2024\"").replace("2024-02-01", "1-FEB-2024"),
        format!("\"{}\"\n", clean.trim_end().replace(',', "\",\"").replace('\n', "\"\n\"")),
        r#"{"name":"Ann","total":1234.5,"day":"2024-01-31"} {"name":"Bo","total":"2","day":"2024-02-01"}"#.into(),
        r#"[{"name":"Ann","total":1234.5,"day":"2024-01-31"}, {"day":"2024-02-01","name":"Bo","total":2}]"#.into(),
    ];
    for twin in twins {
        assert_eq!(detect(twin.clone()), table, "{twin:?}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(detect(utf16), table);
    let (head, tail) = clean.as_bytes().split_at(20);
    assert_eq!(detect([gzip(head), gzip(tail)].concat()), table);
    assert_eq!(detect([gzip(head), vec![0; 9], gzip(tail), vec![0; 3 << 20]].concat()), table);
}

#[test]
fn a_json_list_of_plain_values_is_not_taken_for_csv() {
    let long = format!("[{}1]", "1,\n".repeat(1 << 20));
    for list in ["[1,2]", "[\n  \"a\",\n  \"b\"\n]\n", &long] {
        assert!(detect(list).contains("JSON object"), "{}", detect(list));
    }
    assert!(detect("[2024],[2025]\n1,2\n").ends_with(" | 1, 2"));
}

#[test]
fn detection_loses_nothing() {
    let cases = [
        ("zip\n00501\n12345", r#"zip STRING | "00501" | "12345""#),
        ("id\n1\n12345678901234567890", r#"id NUMERIC | NUMERIC "1" | NUMERIC "12345678901234567890""#),
        ("x\n0.5\n9007199254740993", r#"x NUMERIC | NUMERIC "0.5" | NUMERIC "9007199254740993""#),
        ("x\n0.30000000000000004\n1e-7", "x FLOAT64 | 0.30000000000000004 | 1e-07"),
        ("phone\n+4930123456", r#"phone STRING | "+4930123456""#),
        ("host;n\n10.100.200.250;1", r#"host STRING, n INT64 | "10.100.200.250", 1"#),
        ("t\n2024-01-31 10:00:00.123456789", r#"t STRING | "2024-01-31 10:00:00.123456789""#),
        (
            "t\n2024-01-31\n2024-01-31T10:00+0100",
            r#"t TIMESTAMP | TIMESTAMP "2024-01-31 00:00:00+00" | TIMESTAMP "2024-01-31 09:00:00+00""#,
        ),
        (
            "a,b\n\"\",x\n,\"5\"\" nail\"\n 1,5\" nail",
            r#"a INT64, b STRING | NULL, "x" | NULL, '5" nail' | 1, '5" nail'"#,
        ),
        ("a,b\n\"\",\"x\ny\"\n,z", r#"a STRING, b STRING | "", "x\ny" | NULL, "z""#),
        ("x\n(1.5)\n2.5-\n\u{2212}3", "x FLOAT64 | -1.5 | -2.5 | -3.0"),
        ("n, a, b\n1, x,\"y, z\"\n2, v, w", r#"n INT64, a STRING, b STRING | 1, "x", "y, z" | 2, "v", "w""#),
        ("ok\nTRUE\nfalse", "ok BOOL | true | false"),
    ];
    for (file, table) in cases {
        assert_eq!(detect(file), table);
    }
}

#[test]
fn headers_are_found_and_made_into_names() {
    assert_eq!(detect("1,x\n2,y"), r#"int64_field_0 INT64, string_field_1 STRING | 1, "x" | 2, "y""#);
    assert_eq!(detect("land,2023,2024\nPeru,1,2"), r#"land STRING, _2023 INT64, _2024 INT64 | "Peru", 1, 2"#);
    assert_eq!(
        detect(",Unit Price ($),año,a,A\nv,w,x,y,z"),
        r#"string_field_0 STRING, Unit_Price STRING, año STRING, a STRING, A_1 STRING | "v", "w", "x", "y", "z""#
    );
    assert!(detect("__ROOT__,_table_x\n1,2").starts_with("_ROOT__ INT64, table_x INT64"));
    assert_eq!(detect("a,b\n"), "a STRING, b STRING");
}

#[test]
fn a_late_value_widens_the_whole_column() {
    let csv = format!("price,n,late\n{}unknown,0.5,7\n", "1.50,1,\n".repeat(100_000));
    let json =
        format!("{}{{\"price\":\"unknown\",\"n\":0.5,\"late\":7}}", "{\"price\":1.50,\"n\":1}\n".repeat(100_000));
    for file in [csv, json] {
        let table = read(file, json!({}), None).unwrap();
        assert_eq!(table.fields, fields(&[("price", Type::String), ("n", Type::Float64), ("late", Type::Int64)]));
        assert_eq!(table.rows.len(), 100_001);
        assert_eq!(table.rows[0], ["1.50".into(), 1.0.into(), Value::Null]);
        assert!(
            table.report.detected.notes[0].starts_with("Column price is STRING and not FLOAT64, because line 10000")
        );
    }
}

#[test]
fn ambiguity_names_the_option_unless_another_column_decides() {
    assert_eq!(
        detect("d\n03/04/2024\n05/06/2024"),
        "Error while reading data, line 2: column d is ambiguous. No value shows whether '03/04/2024' is day first or \
         month first. Set dateFormat, for example to DD/MM/YYYY or MM/DD/YYYY."
    );
    assert_eq!(detect("a,b\n03/04/2024,12/31/2024"), r#"a DATE, b DATE | DATE "2024-03-04", DATE "2024-12-31""#);
    assert!(detect("a;b\nx;1.234").contains("Set decimalSeparator"));
    assert_eq!(detect("a;b\n0,5;1.234"), "a FLOAT64, b INT64 | 0.5, 1234");
    assert_eq!(detect("a;b\n0.5;1.234"), "a FLOAT64, b FLOAT64 | 0.5, 1.234");
    assert_eq!(
        show(read("a;b\nx;1.234", json!({"decimalSeparator": "."}), None)),
        r#"a STRING, b FLOAT64 | "x", 1.234"#
    );
}

#[test]
fn a_given_schema_follows_the_load_options() {
    let schema = fields(&[("key", Type::Int64), ("note", Type::String)]);
    let cases = [
        ("007,x", json!({}), r#"7, "x""#),
        ("Note,KEY\nx,1", json!({}), r#"1, "x""#),
        ("a,b\n1,x", json!({"skipLeadingRows": 1}), r#"1, "x""#),
        ("1|x|\n2|y|", json!({}), r#"1, "x" | 2, "y""#),
        ("1,x\n2", json!({"allowJaggedRows": true}), r#"1, "x" | 2, NULL"#),
        ("1,x,y", json!({"ignoreUnknownValues": true}), r#"1, "x""#),
        ("1,\\N\n2,", json!({"nullMarker": "\\N"}), r#"1, NULL | 2, """#),
        ("1,\"x", json!({"quote": ""}), r#"1, '"x'"#),
        ("z,x\n2,y\n3", json!({"maxBadRecords": 2}), r#"2, "y""#),
        (r#"{"KEY":"1","other":2}"#, json!({"ignoreUnknownValues": true}), "1, NULL"),
    ];
    for (file, options, rows) in cases {
        assert_eq!(show(read(file, options, Some(&schema))), format!("key INT64, note STRING | {rows}"), "{file}");
    }
    assert_eq!(
        show(read(*b"1,\xe9\x80\x93\x9f", json!({"encoding": "ISO-8859-1"}), Some(&schema))),
        r#"key INT64, note STRING | 1, "é€“Ÿ""#
    );
}

#[test]
fn a_bad_row_gives_its_line_column_and_value() {
    let schema = fields(&[("key", Type::Int64), ("note", Type::String)]);
    let cases: [(&[u8], &str); 8] = [
        (b"1,\"a\nb\"\r\nx2,c", "line 3: column 1 (key): could not parse 'x2' as INT64"),
        (b"1,a\n,b", "line 2: column 1 (key): the column is REQUIRED"),
        (b"1,a\n2,b,c", "line 2: expected 2 columns but found 3 in '2,b,c'"),
        (b"1,a\n2,\"b\n3,c", "line 2: a quote is never closed"),
        (b"1,a\n2,\"b\"c", "line 2: column 2 (note): '\"b\"c' has text after a closing quote"),
        (b"1,a\n2,\xe9", "line 2: the file is not UTF-8"),
        (b"{\"key\":1}\n{\"key\":true}", "line 2: field key: could not read 'true' as INT64"),
        (b"{\"key\":1}\n{\"key\":}\n", "line 2: invalid JSON"),
    ];
    for (file, fault) in cases {
        let message = show(read(file, json!({}), Some(&schema)));
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn json_nests_and_falls_back_to_the_json_type() {
    assert_eq!(
        detect(r#"{"a":{"b":[1,2.5]},"c":[{"d":"x"}],"e":1,"f":[[1]]} {"a":null,"e":{"g":2},"h":{}}"#),
        "a STRUCT<b ARRAY<FLOAT64>>, c ARRAY<STRUCT<d STRING>>, e JSON, f JSON, h JSON | STRUCT([1.0, 2.5]), \
         [STRUCT(\"x\")], JSON '1', JSON '[[1]]', NULL | NULL, NULL, JSON '{\"g\":2}', NULL, JSON '{}'"
    );
}

#[test]
fn what_is_nearly_json_is_refused_with_its_cause() {
    let cases = [
        ("```json\n{\"a\":1}\n```", "line 1: invalid JSON: remove the Markdown fence"),
        ("// Sales\n[{\"a\":1}]", "line 1: invalid JSON: comments are not allowed"),
        ("[{\n\"a\":\nNaN}]", "line 3: invalid JSON: NaN and Infinity must be in quotes"),
        ("{\"a\":1}\n{\"a\":2,}", "line 2: invalid JSON: remove the comma"),
        ("{\"a\":'x'}", "must be in double quotes"),
        ("{\"a\":1}\n{\"a\"", "line 2: invalid JSON: the file ends inside a record"),
    ];
    for (file, cause) in cases {
        assert!(detect(file).contains(cause), "{}", detect(file));
    }
}

#[test]
fn json_keys_may_come_in_any_order_and_spelling() {
    let long = "a_key_that_is_longer_than_one_lane";
    assert_eq!(
        detect(format!(
            r#"{{"{long}_1":1,"b":"\ud83d\ude00"}} {{"{long}_2":2,"\u0062":"\n"}} {{"b":"x","{long}_1":3}}"#
        )),
        format!(r#"{long}_1 INT64, b STRING, {long}_2 INT64 | 1, "😀", NULL | NULL, "\n", 2 | 3, "x", NULL"#)
    );
}

#[test]
fn a_bad_json_record_is_skipped_whole_for_its_first_fault() {
    let schema =
        fields(&[("key", Type::Int64), ("items", Type::array(Type::structure(fields(&[("n", Type::Int64)]))))]);
    let lines = [
        r#"{"items":[{"n":1},{"n":"x"}],"key":"y"}"#,
        r#"{"key":1,"items":[{"n":2}]}"#,
        r#"{"key":2,"items":"unclosed}"#,
        r#"{"key":3,"key":3}"#,
        r#"{"items":[]}"#,
        r#"{"key":4,"items":[null]}"#,
        r#"{"key":5}"#,
    ];
    let table = read(lines.join("\n"), json!({"maxBadRecords": 5}), Some(&schema)).unwrap();
    let faults = [
        "line 1: field items.n: could not read '\"x\"' as INT64",
        "line 3: invalid JSON",
        "line 4: the key 'key' appears twice",
        "line 5: field key is REQUIRED",
        "line 6: field items: an array cannot have a null element",
    ];
    assert_eq!(table.report.errors.len(), faults.len());
    table.report.errors.iter().zip(faults).for_each(|(error, fault)| assert!(error.contains(fault), "{error}"));
    assert!(show(Ok(table)).ends_with("| 1, [STRUCT(2)] | 5, NULL"));
}

#[test]
fn parquet_text_that_is_coded_keeps_its_values_and_nulls() {
    let word = |row: usize| [Value::from("apple"), Value::Null, Value::from("")][row % 3].clone();
    let rows: Vec<Vec<Value>> = (0..50_000).map(|row| vec![word(row), Value::Array([word(0)].into())]).collect();
    let fields = fields(&[("word", Type::String), ("words", Type::array(Type::String))]);
    let table = read(write(&fields, &rows, "parquet", None), json!({}), None).unwrap();
    assert!(table.fields == fields && table.rows == rows);
}

fn every_type() -> (Vec<Field>, Vec<Vec<Value>>) {
    let spelled = [
        (Type::Bool, "true"),
        (Type::Int64, "-9223372036854775808"),
        (Type::Float64, "-inf"),
        (Type::Float64, "0.30000000000000004"),
        (Type::Numeric, "-99999999999999999999999999999.999999999"),
        (Type::BigNumeric, "12345678901234567890123456789012345678.00000000000000000000000000000000000001"),
        (Type::String, " é,\"\n😀"),
        (Type::String, ""),
        (Type::Bytes, "\0\u{1}"),
        (Type::Bytes, ""),
        (Type::Date, "0001-01-01"),
        (Type::Time, "23:59:59.999999"),
        (Type::DateTime, "9999-12-31 23:59:59.999999"),
        (Type::Timestamp, "1969-12-31 23:59:59.5"),
        (Type::Interval, "-1-2 3 87840000:0:0"),
        (Type::Json, r#"{"a":[1,null]}"#),
        (Type::Json, "null"),
        (Type::range(Type::Date), "[2024-01-01, UNBOUNDED)"),
    ];
    let values: Vec<Value> =
        spelled.iter().map(|(ty, text)| text::parse_value(ty, text.as_bytes(), &Zone::utc()).unwrap()).collect();
    let fields: Vec<Field> =
        spelled.into_iter().enumerate().map(|(at, (ty, _))| Field::new(format!("c{at}"), ty)).collect();
    let nulls = vec![Value::Null; values.len()];
    (fields, vec![values, nulls])
}

fn write(fields: &[Field], rows: &[Vec<Value>], format: &str, compression: Option<&str>) -> Vec<u8> {
    let options =
        WriteOptions { format: format.into(), compression: compression.map(Into::into), ..WriteOptions::default() };
    let options = WriteOptions { escape_formulas: Some(false), ..options };
    let column = |(at, field): (usize, &Field)| Vector::from_values(&field.ty, rows.iter().map(|row| &row[at]));
    let mut writer = FileWriter::new(fields, &options).unwrap();
    let start = writer.write(&Batch::new(rows.len(), fields.iter().enumerate().map(column).collect())).unwrap();
    [start, writer.finish().unwrap()].concat()
}

#[test]
fn every_type_comes_back_from_every_format() {
    let (mut fields, mut rows) = every_type();
    for compression in [None, Some("GZIP")] {
        assert_eq!(read(write(&fields, &rows, "csv", compression), json!({}), Some(&fields)).unwrap().rows, rows);
    }
    let record = Value::Struct(rows[0].clone().into());
    rows[0].push(Value::Array([record.clone(), record].into()));
    rows[1].push(Value::Array([].into()));
    fields.push(Field::new("nested", Type::array(Type::structure(fields.clone()))));
    assert_eq!(read(write(&fields, &rows, "json", None), json!({}), Some(&fields)).unwrap().rows, rows);
    let codecs = ["NONE", "SNAPPY", "GZIP", "ZSTD", "LZ4"].map(|codec| ("parquet", Some(codec)));
    for (format, compression) in codecs.into_iter().chain([("arrow", None)]) {
        let table = read(write(&fields, &rows, format, compression), json!({}), None).unwrap();
        assert_eq!((&table.fields, &table.rows), (&fields, &rows), "{format} {compression:?}");
    }
}

#[test]
fn a_cut_off_binary_file_is_refused() {
    let (fields, rows) = every_type();
    for (format, compression) in [("parquet", None), ("arrow", None), ("json", Some("GZIP"))] {
        let file = write(&fields, &rows, format, compression);
        assert!(read(&file[..file.len() - 12], json!({}), None).is_err(), "{format}");
    }
}

#[test]
fn a_csv_for_spreadsheets_has_no_formulas() {
    let fields = fields(&[("=a", Type::String), ("n", Type::Int64)]);
    let columns = vec![Vector::from_values(&Type::String, &["=1+1".into(), "x;@y".into()]), vec![-1_i64, 2].into()];
    let mut writer =
        FileWriter::new(&fields, &WriteOptions { format: "csv".into(), ..WriteOptions::default() }).unwrap();
    assert_eq!(writer.write(&Batch::new(2, columns)).unwrap(), b"\"'=a\",n\n\"'=1+1\",-1\n\"x;@y\",2\n");
}

proptest! {
    #[test]
    fn the_scanner_reads_what_the_csv_crate_writes(rows in prop::collection::vec(["[a,\"\n\r é]{0,70}", "[b,\"]{1,3}"], 1..20)) {
        let mut writer = ::csv::Writer::from_writer(Vec::new());
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let schema = fields(&[("first", Type::String), ("second", Type::String)]);
        let options = json!({"fieldDelimiter": ",", "skipLeadingRows": 0, "nullMarker": "NULL", "format": "csv"});
        let table = read(writer.into_inner().unwrap(), options, Some(&schema)).unwrap();
        let expected: Vec<Vec<Value>> = rows.iter().map(|row| row.iter().map(|cell| cell.as_str().into()).collect()).collect();
        prop_assert_eq!(table.rows, expected);
    }

    #[test]
    fn no_text_causes_a_panic(file in r#"([a1.0,;" \n\r/:eE+-]|\{"a":|\[|\]|\}|null|2024|Jan|é){0,60}"#) {
        if let Ok(table) = read(file, json!({}), None) {
            prop_assert!(table.rows.iter().all(|row| row.len() == table.fields.len()));
        }
    }
}
