// Bytes in and out of the page. On the line they are base64.

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const file = new FileReader();
    file.onload = () => resolve(file.result.split(",")[1] ?? "");
    file.onerror = reject;
    file.readAsDataURL(blob);
  });
}

// One of Python's arrays, as numbers or as rows of numbers.
function arrayOf({ bdata, shape: [rows, columns] }) {
  const array = new Float64Array(bytesOf(bdata).buffer);
  if (columns === undefined) return array;
  return Array.from({ length: rows }, (_, i) => array.subarray(i * columns, (i + 1) * columns));
}

function save(name, blob) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}
