# Embeds the HTML report's page in the analyzer.
