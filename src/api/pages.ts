/** The console's page, which src/console fills in. Links are relative, so a proxy may mount the service anywhere. */
export const consolePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>nfft-service</title>
<link rel="stylesheet" href="console/styles.css">
<script type="module" src="console/main.js"></script>
<body><noscript>The console needs JavaScript.</noscript></body>
</html>`;
