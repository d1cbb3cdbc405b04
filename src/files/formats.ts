/** Tells a file's format from its first bytes. */
// oxlint-disable no-control-regex
import { invalid } from './table/source.js';

export type Format = 'npy' | 'npz' | 'gzip' | 'text' | 'fits' | 'parquet' | 'records';

/** HDF5 may have its signature after 512 bytes of the user's, as in MATLAB's files. */
export const signatureBytes = 520;

const saveArray = (expression: string): string => `convert it with numpy.save("array.npy", ${expression})`;

/** Each pattern is of the bytes as Latin-1. */
const signatures: [RegExp, Format | { name: string; fix: string }][] = [
  [/^\x93NUMPY.{4,6}\{'descr': \[/s, 'records'],
  [/^\x93NUM|^(\x93NU?|\x93)?$/, 'npy'],
  [/^PK(\x03\x04|\x05\x06)/, 'npz'],
  [/^\x1f\x8b/, 'gzip'],
  [/^SIMPLE {2}=/, 'fits'],
  [/^PAR1[\x15\x19]/, 'parquet'],
  [/^MATLAB 7\.3 MAT/, { name: 'a MATLAB file of version 7.3', fix: saveArray('h5py.File(path)[name][()].T') }],
  [/^MATLAB 5\.0 MAT/, { name: 'a MATLAB file', fix: saveArray('scipy.io.loadmat(path)[name]') }],
  [/^(.{512})?\x89HDF\r\n/s, { name: 'an HDF5 file', fix: saveArray('h5py.File(path)[name][()]') }],
  [/^CDF[\x01\x02\x05]/, { name: 'a NetCDF file', fix: saveArray('xarray.open_dataset(path)[name].values') }],
  [
    /^ARROW1/,
    { name: 'an Arrow or Feather file', fix: 'convert it with pandas.read_feather(path).to_parquet("table.parquet")' },
  ],
  [
    /^\s*(<\?xml.*)?<VOTABLE/s,
    { name: 'a VOTable', fix: 'convert it with astropy.table.Table.read(path).write("table.fits")' },
  ],
  [/^\s*<(!doctype html|html)/i, { name: 'a web page', fix: 'download the table itself' }],
  [/^\xd0\xcf\x11\xe0/, { name: 'an Excel workbook', fix: 'save it as CSV in UTF-8' }],
  [
    /^(BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd)/,
    { name: 'a file packed by bzip2, xz or Zstandard', fix: 'unpack it, or pack it with gzip' },
  ],
  [/^.{257}ustar/s, { name: 'a tar archive', fix: 'unpack it, and send one of its files' }],
  [/^(\xff\xfe|\xfe\xff|([^\0]\0){3}|(\0[^\0]){3})/, { name: 'text in UTF-16', fix: 'save it as CSV in UTF-8' }],
  [/\0.*\0/s, { name: 'bytes of no format that we know', fix: saveArray('numpy.fromfile(path, dtype)') }],
];

/** Refuses a format that we do not read, with the way to convert it. */
export function formatOf(start: Buffer): Format {
  const text = start.toString('latin1', 0, signatureBytes);
  const [, format = 'text'] = signatures.find(([pattern]) => pattern.test(text)) ?? [];
  if (typeof format === 'string') return format;
  throw invalid(`expected a .npy file, a .npz file or a table, got ${format.name}; ${format.fix}`);
}
