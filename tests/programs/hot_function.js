// Spends its time in one JavaScript function. Usage: node hot_function.js CPU-SECONDS
function crunchNumbers(rounds) {
    let sum = 0;
    for (let i = 0; i < rounds; i++) sum = (Math.imul(sum, 31) + i) | 0; // hot-line
    return sum;
}

const until = process.cpuUsage().user + 1e6 * Number(process.argv[2]);
while (process.cpuUsage().user < until) crunchNumbers(2e6);
