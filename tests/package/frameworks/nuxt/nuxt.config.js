export default { compatibilityDate: 'latest', devtools: { enabled: false }, telemetry: false };
