/** Where a Parquet file has its columns' chunks. A footer may take a second to decode, so this runs in a thread. */
import type { ColumnMetaData, CompressionCodec, SchemaElement, SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import type { Column } from '../table/source.js';

/** A column, with an item in each list for every row group. Its position is NaN in a group that lacks it. */
export interface StoredColumn {
  column: Column;
  /** Of its values in the schema. */
  path: string[];
  positions: Float64Array;
  bytes: Float64Array;
  unpackedBytes: Float64Array;
  values: Float64Array;
  codecs: CompressionCodec[];
}

export interface Footer {
  schema: SchemaElement[];
  /** Of the row groups that have any. */
  rows: Float64Array;
  columns: StoredColumn[];
}

/** Nothing for a struct or a map, which have several leaves. */
function columnOf(top: SchemaTree): Pick<StoredColumn, 'column' | 'path'>[] {
  let [leaf, list] = [top, top.element.repetition_type === 'REPEATED'];
  while (leaf.children.length === 1) {
    [leaf] = leaf.children;
    list ||= leaf.element.repetition_type === 'REPEATED';
  }
  if (leaf.children.length > 0 || (leaf !== top && !list)) return [];
  const { type, converted_type: converted, logical_type: logical } = leaf.element;
  const isDate = type === 'INT96' || /^(DATE|TIMESTAMP)/.test(logical?.type ?? converted ?? '');
  const column = { labels: [top.element.name], unit: isDate ? 'd' : undefined, single: type === 'FLOAT', list };
  return [{ column, path: leaf.path }];
}

export function decodeFooter(footer: ArrayBuffer): Footer {
  const metadata = parquetMetadata(footer, { geoparquet: false });
  const groups = metadata.row_groups.filter((group) => group.num_rows > 0);
  const chunksByName = groups.map(
    ({ columns }) => new Map(columns.map(({ meta_data: chunk }) => [chunk?.path_in_schema[0], chunk])),
  );
  const stored = ({ column, path }: Pick<StoredColumn, 'column' | 'path'>): StoredColumn => {
    const chunks = chunksByName.map((byName) => byName.get(path[0]));
    const listOf = (field: (chunk: ColumnMetaData) => bigint): Float64Array =>
      Float64Array.from(chunks, (chunk) => Number(chunk && field(chunk)));
    return {
      column,
      path,
      positions: listOf((chunk) => chunk.dictionary_page_offset || chunk.data_page_offset),
      bytes: listOf((chunk) => chunk.total_compressed_size),
      unpackedBytes: listOf((chunk) => chunk.total_uncompressed_size),
      values: listOf((chunk) => chunk.num_values),
      codecs: chunks.map((chunk) => chunk?.codec ?? 'UNCOMPRESSED'),
    };
  };
  const columns = parquetSchema(metadata).children.flatMap(columnOf);
  // The lists have a place for every column in every group, which the footer's size must bound.
  if (groups.some((group) => group.columns.length < columns.length)) throw new Error('a row group lacks a column');
  return {
    schema: metadata.schema,
    rows: Float64Array.from(groups, (group) => Number(group.num_rows)),
    columns: columns.map(stored),
  };
}
